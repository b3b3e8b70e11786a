# @package _global_
# Advantage Alignment with a memory of the whole episode.
defaults: [ipd_aa, _self_]

algo:
  network: {name: gru, hidden: [], memory: 16}
  # The shaping term pays for punishing as long as its sum of past advantages remembers a loss. A network that can
  # remember as long learns a grudge, so the sum is made to forget quickly.
  advantage: {beta: 1.2, decay: 0.2}
  num_envs: 64
  entropy: 0.35
  lr: 3e-3
  critic_lr: 1e-2
updates: 800
log_every: 50
