# @package _global_
# Advantage Alignment where whole-number claims divide each item in their ratio.
defaults: [negotiation_aa, _self_]

env: {name: negotiation_ratio}
algo:
  advantage: {beta: 3}
  reward_scale: 0.67
  lr: 1e-2
  entropy: 0.1
  anneal: {entropy: 0.3}
