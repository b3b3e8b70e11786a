# @package _global_
# Proximal Advantage Alignment: the aligned advantage in PPO's clipped objective.
defaults: [aa, _self_]

algo:
  clip: 0.2
  epochs: 2
  minibatches: 2
  lr: 1e-3
  critic_lr: 3e-3
