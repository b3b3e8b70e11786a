# @package _global_
# Two LOLA learners, each a table over the last joint action, learn to reciprocate.
defaults:
  - override /algo: lola

env: {name: ipd, horizon: 32}
algo:
  network: {name: mlp, hidden: []}
  lr: 0.02
  entropy: 0.05
  critic_lr: 0.05
updates: 300
