# @package _global_
# Selfish learners commit to a mediator, which learns to cooperate for both and to defect for one.
env: {name: ipd, wrappers: {mediator: true}}
algo:
  network: {name: mlp, hidden: [16]}
  num_envs: 64
  lr: 3e-3
  # Players must go on committing until the mediator has learned to serve them.
  entropy: 0.5
  anneal: {lr: 1, entropy: 0}
updates: 200
