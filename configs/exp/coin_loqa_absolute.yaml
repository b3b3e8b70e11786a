# @package _global_
# LOQA on the papers' own view.
defaults: [coin_loqa, _self_]

env: {centred: false}
algo:
  network: {hidden: [64]}
  advantage: {beta: 1.35}
  num_envs: 128
updates: 5000
log_every: 250
