# @package _global_
# Five players learn to pair up, and still do when they are made selfish.
env:
  name: prisoners_buddy
  identity_size: 2
  wrappers:
    random_horizon: {stop_chance: 0.02}
    rusp: {}
algo:
  network: {name: attention, width: 16, memory: 16}
  critic: {shared: true, network: {name: mlp, hidden: [32]}}
  pool: {size: 50, every: 20, groups: 2, share: 0.5}
  num_envs: 128
  rollout_steps: 20
  gamma: 0.95
  gae_lambda: 0.9
  reward_scale: 0.3
  lr: 3e-3
  critic_lr: 3e-3
  entropy: 0.02
  epochs: 1
  minibatches: 4
  anneal: {lr: 0.1}
evaluation:
  evaluators: [self_play]
  episodes: 64
seeds: 4
updates: 1000
log_every: 100
