# @package _global_
# A constrained mediator brings all three players into a public good, in which full cooperation pays 1.
env: {name: contribution, num_agents: 3, factor: 2, wrappers: {mediator: {discount: 0}}}
algo:
  network: {name: mlp, hidden: []}
  weights: separate
  gamma: 0.0  # each step on its own, as in the one-shot game
  num_envs: 32
  epochs: 1
  lr: 0.01
  entropy: 0.2
  anneal: {lr: 1, entropy: 0}
updates: 1000
