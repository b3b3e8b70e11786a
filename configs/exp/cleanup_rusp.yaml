# @package _global_
# PPO under RUSP in the small Clean Up. Its agents are judged selfish and without noise.
defaults: [cleanup_ppo, _self_]

env:
  wrappers:
    rusp: {}
