# @package _global_
# COLA's consistent update is linear in this game, and rests at a sum of 1.1708.
defaults:
  - override /algo: exact_cola

env: {name: tandem}
algo:
  rule: {name: cola, inner_lr: 0.1, network: {hidden: []}, reach: 1.0}
  lr: 0.1
updates: 200
