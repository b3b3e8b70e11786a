# @package _global_
# The control for buddy_rusp: the same learner, with no sharing and no noise.
defaults: [buddy_rusp, _self_]

env:
  wrappers:
    rusp: {preset: selfish}
