# @package _global_
# Random, noisily seen reward sharing teaches reciprocity that lasts when the agents are made selfish.
env:
  name: ipd
  payoffs: [[2, -2], [4, 0]]
  wrappers:
    random_horizon: {stop_chance: 0.1}
    rusp: {}
algo:
  network: {name: attention, width: 32, memory: 16}
  critic: {shared: true, network: {name: mlp, hidden: [64]}}
  pool: {size: 50, every: 20, groups: 5, share: 0.2}
  num_envs: 320
  rollout_steps: 16
  gamma: 0.92
  gae_lambda: 0.9
  reward_scale: 0.1
  lr: 3e-3
  critic_lr: 3e-3
  entropy: 0.04
  epochs: 1
  minibatches: 4
  anneal: {lr: 0.1}
evaluation:
  evaluators: [self_play, reciprocity]
seeds: 4
updates: 1000
log_every: 100
