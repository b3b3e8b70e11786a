# @package _global_
# The control for ipd_aa: the same learner with the naive advantage ends in mutual defection.
defaults: [ipd_aa, _self_]

algo:
  advantage: gae
