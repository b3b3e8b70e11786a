# @package _global_
# Advantage Alignment learns tit-for-tat from one step of memory.
defaults:
  - override /algo: aa

env: {name: ipd, horizon: 16}
algo:
  network: {name: mlp, hidden: [16]}
updates: 600
