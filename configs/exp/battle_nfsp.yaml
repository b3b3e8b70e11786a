# @package _global_
# NFSP learns a mixed strategy for the battle game that no reply beats by much.
defaults:
  - override /algo: nfsp

env: {name: battle}
algo:
  network: {name: mlp, hidden: [64, 64]}
  gamma: 0.98
  lr: 1e-3
  average_lr: 2e-3
  anneal: {updates: "${updates}", lr: 0.5, average_lr: 0.05}
  epsilon: 0.1
  reservoir_capacity: 1000000
evaluation:
  evaluators: [exploitability, self_play, win_rate]
seeds: 4
updates: 40000
log_every: 2000
