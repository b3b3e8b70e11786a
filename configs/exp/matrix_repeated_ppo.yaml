# @package _global_
# Selfish PPO in the repeated Prisoner's Dilemma in the Matrix, on the small map. Set env.name for another table.
defaults: [matrix_arena_ppo, _self_]

env: {name: melting_pot/prisoners_dilemma_in_the_matrix__repeated}
algo:
  network: {conv: [], stride: 1}
  num_envs: 64
