# @package _global_
# Prosocial players want the others to eat as much as they do.
defaults: [cleanup_ppo, _self_]

env:
  wrappers:
    svo: {angle: 45.0, weight: 0.2, decay: 0.93}
