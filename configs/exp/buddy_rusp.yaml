# @package _global_
# Five players learn to pair up by signalling, and still do when they are made selfish.
env:
  name: prisoners_buddy
  identity_size: 0
  wrappers:
    random_horizon: {stop_chance: 0.02}
    # In one team a failed pick costs little, so players do not learn to sit out before they learn to signal.
    rusp: {min_team_size: 5, noise: [0, 0.5]}
algo:
  network: {name: attention, width: 16, memory: 8}
  critic: {shared: true, network: {name: mlp, hidden: [32]}}
  advantage: {name: gae, standardise: false}
  pool: {size: 50, every: 20, groups: 4, share: 0.25}
  num_envs: 128
  rollout_steps: 20
  gamma: 0.9
  gae_lambda: 0.6
  reward_scale: 0.3
  lr: 1e-2
  critic_lr: 3e-3
  entropy: 0.03
  epochs: 1
  minibatches: 4
  anneal: {lr: 0.2, entropy: 0.5}
evaluation:
  evaluators: [self_play]
  episodes: 64
seeds: 4
updates: 500
log_every: 100
