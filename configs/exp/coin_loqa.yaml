# @package _global_
# LOQA in the setting of coin_aa. Its factor 1 - p shrinks the shaping term, so its weight is larger.
defaults: [coin_aa, _self_]

algo:
  advantage: {name: loqa, beta: 1.4, opponent_lambda: 0.7}
  critic: {target_rate: 0.04}
