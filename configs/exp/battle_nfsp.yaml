# @package _global_
# NFSP learns a mixed strategy for the battle game. Wide exploration covers the states that an exploiter would steer to.
# More updates, other step sizes or discounts, double Q-learning, larger buffers and depth do not lower best_response_score.
defaults:
  - override /algo: nfsp

env: {name: battle}
algo:
  network: {name: mlp, hidden: [64, 64, 64], input_centre: 0.5, input_scale: 4}
  duelling: true
  gamma: 0.97
  eta: 0.4
  epsilon: 0.5
  imitates: greedy
  num_envs: 128
  batch_size: 256
  lr: 3e-3
  average_lr: 5e-3
  anneal: {lr: 0.2, average_lr: 0.02}
  target_rate: 0.05
  capacity: 50000
  reservoir_capacity: 1000000
seeds: 4
updates: 36000
log_every: 2000
