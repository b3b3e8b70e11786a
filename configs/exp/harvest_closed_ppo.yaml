# @package _global_
# Selfish PPO in a small Harvest in which each of two rooms has one door.
defaults: [harvest_ppo, _self_]

env: {name: melting_pot/commons_harvest__closed}
evaluation: {evaluators: [self_play]}
