# @package _global_
# Guilt at being ahead of the others makes some clean the river.
defaults: [cleanup_ppo, _self_]

env:
  wrappers:
    inequity_aversion: {alpha: 0.0, beta: 0.05, decay: 0.93}
