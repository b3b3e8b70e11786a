# @package _global_
# A shaper in seat 0 against a naive learner in seat 1.
defaults: [ipd_aa, _self_]

algo:
  # The learner defects at first. Only a strong shaping term rewards its rare cooperation, and entropy keeps that answer open.
  advantage: {beta: 2}
  gamma: 0.9
  entropy: 1.2
  lr: 6e-3
  critic_lr: 2.6e-2
  random_actions: 0.02
  rival: {advantage: gae, lr: 3e-3, critic_lr: 1e-2, entropy: 0.35, random_actions: 0.1}
updates: 800
