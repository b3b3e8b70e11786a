# @package _global_
# Selfish learners agree on a price for defecting, and then cooperate.
env: {name: ipd, wrappers: {contract: true}}
algo:
  network: {name: mlp, hidden: [16]}
  num_envs: 64
  lr: 3e-3
  # Players must go on trying contracts until they have learned how to play under them.
  entropy: 0.5
  anneal: {lr: 1, entropy: 0}
updates: 200
