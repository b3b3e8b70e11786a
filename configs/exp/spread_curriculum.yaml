# @package _global_
# From three agents to ten. A larger team's shared reward is noisier, so each stage takes smaller steps.
defaults: [spread_mpnn, _self_]

algo:
  network: {width: 64}
  critic: {network: {hidden: [64]}}
  gamma: 0.97
  entropy: 0.003
  lr: 3e-4
  critic_lr: 5e-4
  minibatches: 4
  anneal: {lr: 0.05}
curriculum:
  num_agents: [3, 5, 7, 10]
  advance: {at_least: 0.99}
  changes:
    - {algo: {lr: 1.5e-3, critic_lr: 1.5e-3, entropy: 0.01, minibatches: 8}, updates: 600}
    - {algo: {lr: 1e-3, critic_lr: 1e-3}, updates: 1400}
    - {algo: {lr: 5e-4}, updates: 1000}
seeds: 1
updates: 1000
log_every: 100
