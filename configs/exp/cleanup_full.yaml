# @package _global_
# The same in Clean Up. Random play never clears enough for one apple to grow, so the first stages tolerate more waste.
defaults: [harvest_full, _self_]

env: {name: cleanup, horizon: 200}
algo: {gamma: 0.98}
curriculum:
  num_agents: [7, 7, 7]
  advance: {metric: self_play/waste_share, at_most: 0.3}
  changes:
    - {env: {barren_at: 1}}
    - {env: {barren_at: 0.6}}
updates: 300
log_every: 100
