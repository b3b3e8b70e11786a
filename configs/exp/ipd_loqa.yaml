# @package _global_
# LOQA with one step of memory.
defaults:
  - override /algo: loqa

env: {name: ipd, horizon: 16}
algo:
  network: {name: mlp, hidden: [16]}
updates: 600
