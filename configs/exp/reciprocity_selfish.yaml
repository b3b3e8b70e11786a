# @package _global_
# The control for reciprocity_rusp: the same learner, with no sharing and no noise.
defaults: [reciprocity_rusp, _self_]

env:
  wrappers:
    rusp: {preset: selfish}
