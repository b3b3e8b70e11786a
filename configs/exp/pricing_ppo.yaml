# @package _global_
# Two independent PPO learners in the market of pricing_q, with its discount. They compete down to the Nash prices.
env: {name: pricing}
algo:
  network: {name: mlp, hidden: [32]}
  weights: separate
  num_envs: 64
  gamma: 0.95
  reward_scale: 10
  entropy: 0.003
updates: 1000
log_every: 100
