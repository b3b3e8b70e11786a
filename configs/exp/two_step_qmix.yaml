# @package _global_
# A monotonic mixer fits both tables, so QMIX finds the 8.
defaults: [two_step_iql, _self_]

algo:
  mixer: qmix
