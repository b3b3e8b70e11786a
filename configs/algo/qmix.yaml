# @package _global_
# QMIX: the joint value is a monotonic function of the seats' utilities, which depends on the state.
defaults: [iql, _self_]

algo:
  mixer: qmix
