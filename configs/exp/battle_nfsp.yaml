# @package _global_
# NFSP learns a mixed strategy for the battle game. Wide exploration covers the states that an exploiter would steer to.
defaults:
  - override /algo: nfsp

env: {name: battle}
algo:
  network: {name: mlp, hidden: [64, 64, 64], activation: leaky_relu, input_centre: 0.5, input_scale: 4}
  duelling: true
  gamma: 0.99
  eta: 0.6
  epsilon: 0.9
  skips_exploration: true
  imitates: every_state
  recency: 1
  num_envs: 512
  batch_size: 1024
  # Action values that lag behind the other seat's average, with a smaller step or a longer replay, end more exploitable.
  lr: 2e-3
  average_lr: 3e-3
  anneal: {lr: 0.3, average_lr: 0.02}
  target_rate: 0.05
  capacity: 200000
  reservoir_capacity: 2000000
seeds: 4
updates: 72000
log_every: 4000
