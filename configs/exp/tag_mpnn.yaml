# @package _global_
# Three pursuers and two evaders train against each other, each team with its own network and optimiser.
defaults: [formation_mpnn, _self_]

env: {name: tag}
algo:
  network: {entity_attention: true}
