# @package _global_
# Sampled M-FOS extorts tabular PPO.
defaults:
  - override /algo: mfos

env: {name: ipd, horizon: 50}
algo:
  episodes: 40
updates: 300
log_every: 50
