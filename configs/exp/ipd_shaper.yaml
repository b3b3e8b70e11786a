# @package _global_
# Shaper extorts tabular PPO.
defaults:
  - override /algo: shaper

env: {name: ipd, horizon: 50}
algo:
  episodes: 40
updates: 300
log_every: 50
