# @package _global_
# NFSP approaches an equilibrium of Leduc poker.
defaults:
  - override /algo: nfsp

env: {name: leduc}
algo:
  network: {name: mlp, hidden: [128]}
  gamma: 1
  reward_scale: 0.25
  eta: 0.25
  # Exploration is part of what the other seat answers, so a lasting one would bias the equilibrium.
  epsilon: {start: 0.3, end: 0.08, steps: 3e7}
  num_envs: 128
  lr: 2e-3
  average_lr: 4e-3
  anneal: {lr: 0.3, average_lr: 0.01}
  target_rate: 0.03
  capacity: 100000
  reservoir_capacity: 2000000
seeds: 4
updates: 240000
log_every: 10000
