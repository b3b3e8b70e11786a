# @package _global_
# Advantage Alignment with a memory of the whole episode.
defaults: [ipd_aa, _self_]

algo:
  network: {name: gru, hidden: [], memory: 16}
  num_envs: 64
  entropy: 0.2
updates: 1200
log_every: 50
