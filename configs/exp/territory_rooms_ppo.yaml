# @package _global_
# Selfish PPO in Territory's rooms, on the small map and with the game's tuned defaults.
defaults: [mushrooms_ppo, _self_]

env: {name: melting_pot/territory__rooms}
algo: {gamma: 0.99, gae_lambda: 0.97}
