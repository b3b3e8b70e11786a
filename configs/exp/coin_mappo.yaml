# @package _global_
# MAPPO learns to leave the other's coins alone when both seats learn from the sum of their rewards.
defaults:
  - override /algo: mappo

env: {name: coin_game, centred: true, wrappers: [summed_rewards]}
algo:
  network: {name: mlp, hidden: [64]}
  gamma: 0.9
  gae_lambda: 0.8
  num_envs: 64
  lr: 3e-3
seeds: 4
updates: 200
