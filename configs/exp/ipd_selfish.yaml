# @package _global_
# The control for ipd_rusp: the same learner, with no sharing and no noise.
defaults: [ipd_rusp, _self_]

env:
  wrappers:
    rusp: {preset: selfish}
