# @package _global_
# Prosocial players want the others to eat somewhat more than they do.
defaults: [cleanup_ppo, _self_]

env:
  wrappers:
    svo: {angle: 60.0, weight: 0.03, decay: 0.93}  # At a weight of 0.2, nobody eats.
