# @package _global_
# Proximal Advantage Alignment in the small Harvest, in the form that its authors used for Melting Pot.
defaults: [harvest_ppo, _self_]

algo:
  advantage: {name: alignment, form: average, beta: 8}
