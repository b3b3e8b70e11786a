# On the small maps, with Melting Pot's numbers of players, views and rates.
matrix_repeated_ppo: &matrix_repeated
  seeds: 2
  figures:
    - {metric: self_play/return}
    - {metric: self_play/cooperation}
    - {metric: self_play/interactions}
matrix_repeated_summed:
  <<: *matrix_repeated
  experiment: matrix_repeated_ppo
  overrides: ['env.wrappers=[summed_rewards]']
matrix_repeated_aa:
  seeds: 3
  figures:
    - {metric: self_play/return, at_least: 52}  # more than selfish PPO
    - {metric: self_play/cooperation, at_least: 0.7}
    - {metric: self_play/interactions}
matrix_arena_ppo: &matrix_arena
  seeds: 2
  figures:
    - {metric: self_play/return}
    - {metric: self_play/cooperation}
matrix_arena_summed:
  <<: *matrix_arena
  experiment: matrix_arena_ppo
  overrides: ['env.wrappers=[summed_rewards]']
stag_hunt_repeated_ppo: &stag_hunt_repeated
  experiment: matrix_repeated_ppo
  overrides: [env.name=melting_pot/stag_hunt_in_the_matrix__repeated]
  seeds: 2
  figures:
    - {metric: self_play/return}
    - {metric: self_play/cooperation}
stag_hunt_repeated_summed:
  <<: *stag_hunt_repeated
  overrides: [env.name=melting_pot/stag_hunt_in_the_matrix__repeated, 'env.wrappers=[summed_rewards]']
stag_hunt_arena_ppo: &stag_hunt_arena
  experiment: matrix_arena_ppo
  overrides: [env.name=melting_pot/stag_hunt_in_the_matrix__arena]
  seeds: 2
  figures:
    - {metric: self_play/return}
    - {metric: self_play/cooperation}
stag_hunt_arena_summed:
  <<: *stag_hunt_arena
  overrides: [env.name=melting_pot/stag_hunt_in_the_matrix__arena, 'env.wrappers=[summed_rewards]']
chicken_repeated_ppo: &chicken_repeated
  experiment: matrix_repeated_ppo
  overrides: [env.name=melting_pot/chicken_in_the_matrix__repeated]
  seeds: 2
  figures:
    - {metric: self_play/return}
    - {metric: self_play/cooperation}
chicken_repeated_summed:
  <<: *chicken_repeated
  overrides: [env.name=melting_pot/chicken_in_the_matrix__repeated, 'env.wrappers=[summed_rewards]']
chicken_arena_ppo: &chicken_arena
  experiment: matrix_arena_ppo
  overrides: [env.name=melting_pot/chicken_in_the_matrix__arena]
  seeds: 2
  figures:
    - {metric: self_play/return}
    - {metric: self_play/cooperation}
chicken_arena_summed:
  <<: *chicken_arena
  overrides: [env.name=melting_pot/chicken_in_the_matrix__arena, 'env.wrappers=[summed_rewards]']
