# @package _global_
# NFSP approaches an equilibrium of Leduc poker.
defaults:
  - override /algo: nfsp

env: {name: leduc}
algo:
  network: {name: mlp, hidden: [128]}
  gamma: 1
  reward_scale: 0.25
  lr: 1e-3
  average_lr: 2e-3
  anneal: {updates: "${updates}", lr: 1, average_lr: 0.02}
  epsilon: 0.3
  reservoir_capacity: 2000000
evaluation:
  evaluators: [exploitability, self_play, win_rate]
seeds: 4
updates: 200000
log_every: 5000
