# On the small maps with four players. `return` is apples for each head; a visitor is one scripted defector.
cleanup_ppo: &plain
  seeds: 3
  figures:
    - {metric: self_play/return}
    - {metric: vs_always_defect/return}
    - {metric: self_play/equality}
cleanup_summed:
  <<: *plain
  experiment: cleanup_ppo
  overrides: ['env.wrappers=[summed_rewards]']
cleanup_rusp: *plain
cleanup_inequity: *plain
cleanup_svo: *plain
cleanup_exchange: *plain
cleanup_full:
  seeds: 3
  figures:
    - {metric: self_play/return}
    - &waste {metric: self_play/waste_share}
    - &equality {metric: self_play/equality}
cleanup_full_summed:
  seeds: 3
  figures: [{metric: self_play/return, at_least: 200}, *waste, *equality]
