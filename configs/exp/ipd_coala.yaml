# @package _global_
# COALA-PG extorts naive learners, on its paper's payoffs. With algo.outer.batch_aware=false it defects.
defaults:
  - override /algo: coala

env: {name: ipd, payoffs: [[1, -1], [2, 0]], horizon: 10}
updates: 600
log_every: 100
