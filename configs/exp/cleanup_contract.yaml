# @package _global_
# The players of the small Clean Up agree on a price for each cleaned cell.
defaults: [cleanup_ppo, _self_]

env:
  wrappers: {contract: true}
updates: 400
