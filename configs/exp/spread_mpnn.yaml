# @package _global_
# Three agents cover three landmarks. Entity attention lets the weights carry over to other numbers.
defaults: [line_mpnn, _self_]

env: {name: spread}
algo:
  network: {entity_attention: true}
