# @package _global_
# The same in Clean Up. Random play never clears enough for one apple to grow, so the first stages tolerate more waste.
defaults: [harvest_full, _self_]

env: {name: cleanup}
algo: {gamma: 0.99, reward_scale: 0.07}
curriculum:
  num_agents: [7, 7, 7]
  advance: {metric: self_play/waste_share, at_most: 0.25}
  changes:
    - {env: {barren_at: 1}, updates: 400}
    - {env: {barren_at: 0.6}, updates: 200}
updates: 200
