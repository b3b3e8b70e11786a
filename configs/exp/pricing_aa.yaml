# @package _global_
# Advantage Alignment in the market of pricing_q, in self-play with one set of weights.
defaults:
  - override /algo: aa

env: {name: pricing}
algo:
  network: {name: mlp, hidden: [32]}
  advantage: {beta: 1, decay: 0.3}
  num_envs: 64
  gamma: 0.95
  reward_scale: 10
  entropy: 1.2
  random_actions: 0.2
updates: 1500
log_every: 100
