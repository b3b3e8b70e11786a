# @package _global_
# Two firms that look one step ahead each make Nash's 30, and earn 900.
env: {name: cournot}
algo:
  network: {name: mlp, hidden: []}
  weights: separate
  gamma: 0.0
  reward_scale: 1e-3
  entropy: 0.0
  lr: 5e-3
  anneal: true
evaluation: {greedy: true}
updates: 300
