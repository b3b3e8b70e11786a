# @package _global_
# QMIX learns to cooperate in the Coin Game when both players are paid the sum of their rewards.
defaults: [coin_vdn, _self_]

algo:
  mixer: qmix
