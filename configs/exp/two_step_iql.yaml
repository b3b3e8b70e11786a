# @package _global_
# Under uniform exploration, independent learners settle for the safe 7.
defaults:
  - override /algo: iql

env: {name: two_step}
algo:
  network: {name: mlp, hidden: [64]}
  weights: shared
  mixer_width: 8
  gamma: 0.99
  epsilon: {start: 1, end: 1}
  num_envs: 8
  rollout_steps: 2  # one episode
  capacity: 5000
  lr: 5e-3
  anneal: {lr: 0.01}
  target_rate: 0.05
evaluation: {episodes: 1}
updates: 2000
log_every: 200
