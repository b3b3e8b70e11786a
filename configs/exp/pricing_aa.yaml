# @package _global_
# Advantage Alignment in the market of pricing_q, in self-play with one set of weights.
defaults:
  - override /algo: aa

env: {name: pricing}
algo:
  network: {name: mlp, hidden: [32]}
  advantage: {beta: 6, decay: 0.1}
  num_envs: 64
  gamma: 0.95
  reward_scale: 10
  lr: 1e-2
  entropy: 0.8
  random_actions: 0.4
updates: 1500
log_every: 100
