# @package _global_
# On the papers' own view, where the network must also learn which way the coin lies.
defaults: [coin_aa, _self_]

env: {centred: false}
algo:
  network: {hidden: [64]}
  advantage: {beta: 0.65}
  num_envs: 128
  lr: 4e-3
updates: 5000
log_every: 250
