# @package _global_
# Advantage Alignment learns to leave the other what the other values more, and to stop when that is not returned.
# A strong start teaches retaliation; the falling weight then lets cooperation grow.
defaults:
  - override /algo: pg

env: {name: negotiation}
algo:
  network: {name: gru, hidden: [32], memory: 16, input_centre: 0.3, input_scale: 5}
  advantage: {name: alignment, beta: 2}
  num_envs: 64
  rollout_steps: 25
  gamma: 0.9
  gae_lambda: 0
  entropy: 0.02
  reward_scale: 10
  anneal: {lr: 0.3, advantage: {beta: 0.1}}
seeds: 4
updates: 2400
log_every: 100
