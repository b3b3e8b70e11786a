# @package _global_
# Advantage Alignment learns tit-for-tat from one step of memory.
defaults:
  - override /algo: aa

env: {name: ipd, horizon: 16}
algo:
  network: {name: mlp, hidden: [16]}
  advantage: {beta: 0.52}
  # A seed fails if it settles before it has learned both to retaliate and to forgive. Entropy keeps it moving.
  entropy: 0.55
  lr: 2.7e-3
  critic_lr: 2e-2
updates: 900
