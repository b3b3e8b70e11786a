# @package _global_
# The control for coin_aa: naive learners take every coin, and earn nothing.
defaults: [coin_aa, _self_]

algo:
  advantage: gae
  clip: 0.2
  epochs: 2
updates: 500
