# @package _global_
# Good Shepherd finds a table that leads tabular PPO to cooperate.
defaults:
  - override /algo: good_shepherd

env: {name: ipd, horizon: 50}
updates: 100
