# @package _global_
# Proximal Advantage Alignment keeps the patches of the full Harvest alive, though each player learns from its own apples.
defaults: [harvest_full, _self_]

algo:
  advantage: {name: alignment, form: discounted, beta: 0.2}
