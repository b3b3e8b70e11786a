# @package _global_
# MADDPG with an actor and a critic for each seat. A seat is paid half, so its values are half the team's.
defaults:
  - override /algo: maddpg

env: {name: two_step}
algo:
  network: {name: mlp, hidden: [32]}
  weights: separate
  gamma: 0.99
  rollout_steps: 2
  batch_size: 64
  capacity: 10000
  critic_lr: 1e-2
  lr: 3e-3
  target_rate: 0.05
evaluation: {greedy: true}
seeds: 20
updates: 200
