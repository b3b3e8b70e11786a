# @package _global_
# From three agents to ten along a line.
defaults: [spread_curriculum, _self_]

env: {name: line}
algo:
  network: {entity_attention: false}
