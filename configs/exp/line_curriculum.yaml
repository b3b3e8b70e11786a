# @package _global_
# From three agents to ten. A larger team's shared reward is noisier, so each stage takes smaller steps.
defaults: [line_mpnn, _self_]

algo:
  network: {width: 64}
  critic: {network: {hidden: [64]}}
  gamma: 0.97
  entropy: 0.003
  lr: 5e-4
  critic_lr: 5e-4
  anneal: {lr: 0.1}
curriculum:
  num_agents: [3, 5, 7, 10]
  advance: {at_least: 0.97}
  changes:
    - {algo: {lr: 1.5e-3, critic_lr: 1.5e-3, entropy: 0.01}, updates: 600}
    - {algo: {lr: 8e-4, critic_lr: 8e-4}, updates: 500}
    - {algo: {lr: 6e-4, critic_lr: 6e-4}, updates: 400}
seeds: 1
updates: 450
log_every: 50
