# @package _global_
# On the papers' own view, where the network must also learn which way the coin lies.
defaults: [coin_aa, _self_]

env: {centred: false}
algo:
  network: {hidden: [64]}
  advantage: {beta: 0.85}
  num_envs: 128
  # With less entropy, agents settle while they still take a cooperator's coins.
  entropy: 0.18
  anneal: {entropy: 0.03}
updates: 5000
log_every: 250
