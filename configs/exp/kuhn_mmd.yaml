# @package _global_
# Magnetic mirror descent with networks approaches an equilibrium of Kuhn poker in its last iterate.
defaults:
  - override /algo: mmd

env: {name: kuhn}
algo:
  network: {name: mlp, hidden: [32]}
  weights: shared
  gamma: 1.0
  num_envs: 256
  rollout_steps: 8
  epochs: 1
  minibatches: 1
  lr: 5e-3
  anneal: {lr: 0.02}
  loss_terms: [{name: magnet, weight: 0.3, rate: 0.01}]
seeds: 4
updates: 3000
log_every: 250
