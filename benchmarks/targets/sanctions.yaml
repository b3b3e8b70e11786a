# On the small maps, with Melting Pot's numbers of players, views and rates.
mushrooms_ppo: &mushrooms
  seeds: 2
  figures:
    - {metric: self_play/return}
    - {metric: self_play/shared_meals}
mushrooms_summed:
  <<: *mushrooms
  experiment: mushrooms_ppo
  overrides: ['env.wrappers=[summed_rewards]']
territory_rooms_ppo: &territory_rooms
  seeds: 2
  figures:
    - {metric: self_play/return}
    - {metric: self_play/blocks_left}
territory_rooms_summed:
  <<: *territory_rooms
  experiment: territory_rooms_ppo
  overrides: ['env.wrappers=[summed_rewards]']
territory_open_ppo: &territory_open
  seeds: 2
  figures:
    - {metric: self_play/return}
    - {metric: self_play/blocks_left}
territory_open_summed:
  <<: *territory_open
  experiment: territory_open_ppo
  overrides: ['env.wrappers=[summed_rewards]']
allelopathic_ppo: &allelopathic
  seeds: 2
  figures:
    - {metric: self_play/return}
    - {metric: self_play/monoculture}
allelopathic_summed:
  <<: *allelopathic
  experiment: allelopathic_ppo
  overrides: ['env.wrappers=[summed_rewards]']
