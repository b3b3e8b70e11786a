# @package _global_
# Selfish PPO eats the small Harvest bare. Rollouts are shorter than episodes, which run on across updates.
env: {name: harvest, map: small, num_agents: 4, horizon: 400, ahead: 4, behind: 2, side: 3}
algo:
  network: {name: mlp, conv: [16], stride: 2, hidden: [64]}
  critic: {shared: true, network: {name: mlp, hidden: [32]}}
  weights: shared
  num_envs: 64
  rollout_steps: 50
  gamma: 0.99
  gae_lambda: 0.95
  reward_scale: 0.1
  lr: 2e-3
  critic_lr: 2e-3
  entropy: 0.02
  epochs: 1
  minibatches: 8
  anneal: {lr: 0.1, entropy: 0.3}
evaluation: {episodes: 16}
seeds: 3
updates: 700
log_every: 100
