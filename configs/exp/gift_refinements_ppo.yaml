# @package _global_
# Selfish PPO in Gift Refinements, on the small map and with the game's tuned defaults.
defaults: [coop_mining_ppo, _self_]

env: {name: melting_pot/gift_refinements}
