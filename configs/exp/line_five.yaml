# @package _global_
# Five agents whose weights carry over to longer lines, with the paper's entity attention.
defaults: [line_curriculum, _self_]

algo:
  network: {entity_attention: true}
  lr: 1e-3
  critic_lr: 1e-3
  entropy: 0.01
curriculum:
  num_agents: [3, 5]
  changes:
    - {algo: {lr: 1.5e-3, critic_lr: 1.5e-3, minibatches: 8}, updates: 600}
updates: 600
