# @package _global_
# NFSP approaches an equilibrium of Leduc poker.
defaults:
  - override /algo: nfsp

env: {name: leduc}
algo:
  network: {name: mlp, hidden: [128], activation: leaky_relu}
  gamma: 1
  reward_scale: 0.25
  eta: 0.25
  # Exploration is part of what the other seat answers, so a lasting one would bias the equilibrium.
  epsilon: {start: 0.3, end: 0.06, steps: 3e7}
  num_envs: 128
  lr: 1.5e-3
  average_lr: 3e-3
  anneal: {lr: 0.1, average_lr: 0.01}
  target_rate: 0.03
  # A shorter replay holds too few of the rare hands.
  capacity: 300000
  reservoir_capacity: 4000000
  recency: 1
seeds: 4
updates: 420000
log_every: 30000
