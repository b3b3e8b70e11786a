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
harvest_aa:
  seeds: 8
  figures:
    - {metric: self_play/return, at_least: 14.3}  # twice harvest_ppo's
    - {metric: vs_always_defect/opponent_reward, minus: self_play/reward, at_most: 0}  # what a visitor gains by defecting
    - {metric: vs_always_defect/return}
    - {metric: self_play/equality}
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
