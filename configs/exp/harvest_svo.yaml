# @package _global_
# Prosocial harvesters want the others to eat as much as they do.
defaults: [harvest_ppo, _self_]

env:
  wrappers:
    svo: {angle: 90.0, weight: 0.5, decay: 0.0}
