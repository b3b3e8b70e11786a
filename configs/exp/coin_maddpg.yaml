# @package _global_
# MADDPG learns to leave the other's coins alone when both seats learn from the sum of their rewards.
defaults:
  - override /algo: maddpg

env: {name: coin_game, centred: true, wrappers: [summed_rewards]}
seeds: 4
updates: 300
