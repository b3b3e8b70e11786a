# @package _global_
# PPO with separate policies, whose critics see the partner's observation and current action.
defaults:
  - override /algo: mappo

env: {name: two_step}
algo:
  network: {name: mlp, hidden: [32]}
  critic: {sees_actions: true}
  weights: separate
  gamma: 0.99
  gae_lambda: 1
  num_envs: 64
  rollout_steps: 2
  lr: 3e-3
evaluation: {greedy: true}
seeds: 20
updates: 150
