# @package _global_
# Two fishers who ignore the future fish until nothing is earned: open access.
env: {name: fishery}
algo:
  network: {name: mlp, hidden: []}
  weights: separate
  gamma: 0.0
  num_envs: 16
  rollout_steps: 300
  entropy: 0.0
  lr: 5e-3
  anneal: true
evaluation: {greedy: true, episodes: 8}
updates: 300
