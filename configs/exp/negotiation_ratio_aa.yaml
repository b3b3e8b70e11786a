# @package _global_
# Advantage Alignment where whole-number claims divide each item in their ratio.
defaults: [negotiation_aa, _self_]

env: {name: negotiation_ratio}
algo:
  reward_scale: 0.67
