# @package _global_
# QMIX. The team's value is a monotonic function of the seats' values, and that function depends on the state.
defaults: [iql, _self_]

algo:
  mixer: qmix
