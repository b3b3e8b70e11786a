# @package _global_
# Advantage Alignment learns tit-for-tat from one step of memory.
defaults:
  - override /algo: aa

env: {name: ipd, horizon: 16}
algo:
  network: {name: mlp, hidden: [16]}
  entropy: 0.35  # with less, one seed in ten settles on defection before it learns to retaliate
updates: 600
