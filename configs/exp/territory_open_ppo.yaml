# @package _global_
# Selfish PPO in the open Territory, on the small map and with the game's tuned defaults.
defaults: [territory_rooms_ppo, _self_]

env: {name: melting_pot/territory__open}
