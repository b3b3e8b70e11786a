# @package _global_
# Advantage Alignment, which shapes the others' learning by changing the advantage of a plain policy gradient.
# Its random actions let it learn about the states that cooperators avoid.
defaults: [pg, _self_]

algo:
  advantage: {name: alignment, beta: 0.6}
  gamma: 0.9
  gae_lambda: 0
  entropy: 0.2
  random_actions: 0.1
