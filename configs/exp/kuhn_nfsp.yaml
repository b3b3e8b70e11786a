# @package _global_
# NFSP approaches an equilibrium of Kuhn poker.
defaults:
  - override /algo: nfsp

env: {name: kuhn}
algo:
  network: {name: mlp, hidden: [32]}
  gamma: 1
  lr: 3e-3
  average_lr: 2e-3
  anneal: {lr: 0.1, average_lr: 0.02}
  epsilon: {start: 0.1, end: 0.02, steps: 1e7}
  capacity: 50000
  reservoir_capacity: 1000000
seeds: 4
updates: 20000
log_every: 500
