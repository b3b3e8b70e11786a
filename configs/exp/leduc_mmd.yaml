# @package _global_
# The same in Leduc poker. Its hands tremble in training, or it would never see the lines that an exploiter takes.
defaults: [kuhn_mmd, _self_]

env:
  name: leduc
  wrappers: {noise: {chance: 0.04}}
algo:
  network: {hidden: [128]}
  num_envs: 128
  rollout_steps: 16
  optimizer: {name: adam, b1: 0.0}  # With momentum, the two seats overshoot each other.
  lr: 0.01
  entropy: 0.2
  anneal: {entropy: 0.15}
  loss_terms: [{name: magnet, weight: 0.5, rate: 7e-4}]
evaluation:
  env: {wrappers: {noise: false}}
updates: 20000
log_every: 2000
