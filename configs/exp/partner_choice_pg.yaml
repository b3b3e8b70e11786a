# @package _global_
# Five selfish learners who pick their partners by reputation come to cooperate. env.random_pairing=1 is the control.
defaults:
  - override /algo: pg

env: {name: partner_choice}
algo:
  network: {name: attention, width: 8, memory: null}
  critic: {shared: true, network: {name: mlp, hidden: [16]}}
  advantage: {name: gae, standardise: false}
  # Choosing by reputation pays only if the seats differ. Each has its own weights, and a small batch keeps them apart.
  weights: separate
  num_envs: 8
  rollout_steps: 20
  gamma: 0.98
  gae_lambda: 0.9
  reward_scale: 0.1
  lr: 6e-3
  critic_lr: 5e-3
  entropy: 0.02
evaluation:
  evaluators: [self_play]
  episodes: 32
updates: 1500
log_every: 300
