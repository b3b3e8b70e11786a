# @package _global_
# Two LIO learners escape: one learns to pay the other for pulling the lever.
defaults:
  - override /algo: lio

env: {name: escape_room}
algo:
  network: {name: mlp, hidden: [16]}
  payer_network: {name: mlp, hidden: [16]}
  advantage: {name: gae, standardise: false}
  weights: separate
  num_envs: 64
  rollout_steps: 5
  gamma: 0.4
  lr: 3e-3
  critic_lr: 1e-2
  entropy: 0.5
  cost_lr: 3e-4
  clip: null
  epochs: 1
  minibatches: 1
  anneal: {lr: 1.0, entropy: 0.15}
updates: 600
log_every: 100
