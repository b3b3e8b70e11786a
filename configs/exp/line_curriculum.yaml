# @package _global_
# From three agents to ten along a line.
defaults: [spread_curriculum, _self_]

env: {name: line}
algo:
  network: {entity_attention: false}
curriculum:
  changes:
    - {algo: {lr: 1.5e-3, critic_lr: 1.5e-3, entropy: 0.01, minibatches: 8}, updates: 600}
    - {algo: {lr: 1e-3, critic_lr: 1e-3}, updates: 700}
    - {algo: {lr: 5e-4}, updates: 600}
updates: 700
