# @package _global_
# Three players learn reputations: they defect against a defector whom they have only watched.
defaults: [ipd_rusp, _self_]

env:
  name: indirect_reciprocity
  identity_size: 2
  show_latest: true
  wrappers:
    random_horizon: {stop_chance: 0.05}
algo:
  num_envs: 240
  rollout_steps: 20
updates: 2000
log_every: 200
