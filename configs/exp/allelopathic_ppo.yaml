# @package _global_
# Selfish PPO in Allelopathic Harvest, on the small map and with the game's tuned defaults.
defaults: [territory_rooms_ppo, _self_]

env: {name: melting_pot/allelopathic_harvest__open}
algo: {num_envs: 4, gamma: 0.97, gae_lambda: 0.9, entropy: 0.002}
