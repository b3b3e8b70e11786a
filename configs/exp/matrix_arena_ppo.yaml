# @package _global_
# Selfish PPO in the Prisoner's Dilemma arena, on the small map. Set env.name for another table.
defaults: [coop_mining_ppo, _self_]

env: {name: melting_pot/prisoners_dilemma_in_the_matrix__arena}
algo: {gamma: 0.98, gae_lambda: 0.95, reward_scale: 0.3}
