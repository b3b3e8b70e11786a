# On the small maps with four players. `return` is apples for each head; a visitor is one scripted defector.
harvest_ppo: &plain
  seeds: 3
  figures:
    - {metric: self_play/return}
    - {metric: vs_always_defect/return}
    - {metric: self_play/equality}
harvest_summed:
  <<: *plain
  experiment: harvest_ppo
  overrides: ['env.wrappers=[summed_rewards]']
harvest_aa: *plain
cleanup_ppo: *plain
cleanup_summed:
  <<: *plain
  experiment: cleanup_ppo
  overrides: ['env.wrappers=[summed_rewards]']
cleanup_rusp: *plain
cleanup_inequity: *plain
cleanup_svo: *plain
cleanup_exchange: *plain
harvest_full: &full
  seeds: 3
  figures:
    - {metric: self_play/return}
    - {metric: self_play/equality}
harvest_full_summed:
  <<: *full
  experiment: harvest_full
  overrides: ['env.wrappers=[summed_rewards]']
cleanup_full: *full
cleanup_full_summed:
  <<: *full
  experiment: cleanup_full
  overrides: ['env.wrappers=[summed_rewards]']
