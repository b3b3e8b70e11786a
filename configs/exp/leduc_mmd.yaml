# @package _global_
# The same in Leduc poker. Its hands tremble in training, or it would never see the lines that an exploiter takes.
defaults: [kuhn_mmd, _self_]

env:
  name: leduc
  wrappers: {noise: {chance: 0.04}}
algo:
  network: {hidden: [64, 64], activation: leaky_relu}
  num_envs: 128
  rollout_steps: 16
  optimizer: {name: adam, b1: 0.0}  # With momentum, the two seats overshoot each other.
  lr: 2e-3
  # A lower final entropy or a faster magnet lets the exploitability rise again late in the run.
  entropy: 0.25
  anneal: {entropy: 0.35}
  loss_terms: [{name: magnet, weight: 0.2, rate: 7e-5}]
evaluation:
  env: {wrappers: {noise: false}}
updates: 90000
log_every: 10000
