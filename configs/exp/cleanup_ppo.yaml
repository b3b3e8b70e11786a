# @package _global_
# Selfish PPO leaves the small Clean Up's river to others.
defaults: [harvest_ppo, _self_]

env: {name: cleanup, horizon: 200}
algo: {gamma: 0.98}
