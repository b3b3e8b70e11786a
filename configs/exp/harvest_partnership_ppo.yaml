# @package _global_
# Selfish PPO in a small Harvest in which one room has two doors.
defaults: [harvest_ppo, _self_]

env: {name: melting_pot/commons_harvest__partnership}
evaluation: {evaluators: [self_play]}
