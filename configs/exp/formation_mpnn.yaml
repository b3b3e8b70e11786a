# @package _global_
# Three agents form a triangle, by messages alone. Narrower and with larger steps than team_ppo, it learns far sooner.
defaults:
  - override /algo: team_ppo

env: {name: formation}
algo:
  network: {width: 32}
  critic: {network: {hidden: [32]}, clip: null}
  normalise_rewards: false
  reward_scale: 0.3
  num_envs: 128
  rollout_steps: 32
  epochs: 2
  minibatches: 8
  gamma: 0.95
  gae_lambda: 0.9
  lr: 2e-3
  critic_lr: 2e-3
  anneal: {lr: 0.05}
evaluation: {greedy: true}
seeds: 2
updates: 300
log_every: 50
