# @package _global_
# Proximal Advantage Alignment, which puts the aligned advantage into PPO's clipped objective.
defaults: [aa, _self_]

algo:
  clip: 0.2
  epochs: 2
  minibatches: 2
  lr: 1e-3
  critic_lr: 3e-3
