# @package _global_
# Learning with Opponent Q-learning Awareness, which shapes one opponent in a game with discrete actions.
defaults: [pg, _self_]

algo:
  advantage: {name: loqa, beta: 2}
  critic: {kind: q}
  gamma: 0.9
  gae_lambda: 0
  entropy: 0.2
  random_actions: 0.1
