# @package _global_
# From three agents to ten, each stage from the weights of the one before.
# Ten agents succeed less at first, for some 400 updates, and need the large steps to get past that.
defaults: [formation_mpnn, _self_]

algo:
  network: {width: 64}
  critic: {network: {hidden: [64]}}
  advantage: {name: team_gae}
  num_envs: 64
  lr: 1e-3
  critic_lr: 1e-3
curriculum:
  num_agents: [3, 5, 7, 10]
  advance: {at_least: 0.9}
  updates: 800
seeds: 1
updates: 2000
log_every: 50
