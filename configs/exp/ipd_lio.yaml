# @package _global_
# Two LIO learners, with weights of their own, pay each other to cooperate in the paper's game of five steps.
defaults:
  - override /algo: lio

env: {name: ipd, horizon: 5}
algo:
  network: {name: mlp, hidden: [16]}
  payer_network: {name: mlp, hidden: [16]}
  weights: separate
  rollout_steps: 5
  max_payment: 3
updates: 200
