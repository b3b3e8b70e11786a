# @package _global_
# Two naive learners on the closed form learn to defect.
defaults:
  - override /algo: exact_naive

env: {name: ipd, horizon: 100}  # of the sampled episodes behind self_play/
updates: 200
