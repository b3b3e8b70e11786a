# @package _global_
# The same in Leduc poker.
defaults: [kuhn_mmd, _self_]

env: {name: leduc}
algo:
  network: {hidden: [128]}
  rollout_steps: 16
  loss_terms: [{name: magnet, weight: 0.5, rate: 0.002}]
updates: 12000
log_every: 1000
