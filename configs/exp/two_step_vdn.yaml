# @package _global_
# A sum cannot fit the risky table, so under uniform exploration VDN settles for 7.
defaults: [two_step_iql, _self_]

algo:
  mixer: vdn
