# @package _global_
# Deterministic actors learn to claim only what is worth more to them, when both learn from the sum of their rewards.
defaults:
  - override /algo: maddpg

env: {name: negotiation, wrappers: [summed_rewards]}
seeds: 4
updates: 400
