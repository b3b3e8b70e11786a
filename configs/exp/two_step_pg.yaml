# @package _global_
# The policy gradient on the two-step game. Against a partner who still plays at random, the safe branch (7) is better.
defaults:
  - override /algo: pg

env: {name: two_step}
algo:
  network: {name: mlp, hidden: [32]}
  gamma: 0.99
  num_envs: 64
  rollout_steps: 2
  lr: 1e-2
evaluation: {greedy: true}
seeds: 20
updates: 200
