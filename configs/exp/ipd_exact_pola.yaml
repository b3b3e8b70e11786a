# @package _global_
# Two updates of POLA find tit-for-tat, in its paper's form of the dilemma.
defaults:
  - override /algo: exact_pola

env: {name: contribution, num_agents: 2, factor: 1.33, horizon: 100}
updates: 2
