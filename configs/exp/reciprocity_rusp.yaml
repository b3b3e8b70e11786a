# @package _global_
# Three players learn reputations: they defect against a defector whom they have only watched.
defaults: [ipd_rusp, _self_]

env:
  name: indirect_reciprocity
  identity_size: 0
  wrappers:
    random_horizon: {stop_chance: 0.05}
algo:
  network: {width: 16}
  critic: {network: {hidden: [32]}}
  # Early snapshots defect. Only by meeting them often do the other two learn not to turn on each other.
  pool: {size: 100, every: 40, groups: 2, share: 1}
  num_envs: 240
  rollout_steps: 20
  gamma: 0.96
  gae_lambda: 0.8
  lr: 6e-3
  # With less, play turns deterministic while the players still hold a just punishment against the punisher.
  entropy: 0.12
  anneal: {entropy: 0.3}
updates: 2800
log_every: 200
