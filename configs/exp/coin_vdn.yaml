# @package _global_
# VDN learns to cooperate in the Coin Game when both players are paid the sum of their rewards.
defaults:
  - override /algo: vdn

env: {name: coin_game, centred: true, wrappers: [summed_rewards]}
algo:
  gamma: 0.9
  rollout_steps: 4
  sequence_length: 1
  capacity: 50000
  batch_size: 128
  target_rate: 0.05
seeds: 4
updates: 2000
