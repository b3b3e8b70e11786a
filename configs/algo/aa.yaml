# @package _global_
# Advantage Alignment on the plain policy gradient. Random actions keep teaching the states that cooperators avoid.
defaults: [pg, _self_]

algo:
  advantage: {name: alignment, beta: 0.6}
  gamma: 0.9
  gae_lambda: 0
  entropy: 0.2
  random_actions: 0.1
