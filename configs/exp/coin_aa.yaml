# @package _global_
# Advantage Alignment's Coin Game form against past snapshots, on the centred view.
defaults:
  - override /algo: pg

env: {name: coin_game, horizon: 16, centred: true}
algo:
  network: {name: gru, hidden: [32], memory: 32}
  critic: {kind: q, target_rate: 0.05, huber: 1}
  advantage: {name: coin_alignment, beta: 1, opponent_lambda: 0}
  pool: {size: 400, every: 10, groups: 8}
  num_envs: 256
  gamma: 0.9
  gae_lambda: 0
  entropy: 0.1
  anneal: {lr: 0.05, entropy: 0.1}
seeds: 4
updates: 2000
log_every: 100
