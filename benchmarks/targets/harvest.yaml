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
    - {metric: self_play/return, at_least: 14.3}  # about twice harvest_ppo's
    - {metric: vs_always_defect/opponent_reward, minus: self_play/reward, at_most: 0}  # what a visitor gains by defecting
    - {metric: vs_always_defect/return}
    - {metric: self_play/equality}
harvest_full:
  seeds: 3
  figures:
    - {metric: self_play/return}
    - &patches {metric: self_play/live_patches}
    - &equality {metric: self_play/equality}
harvest_full_summed:
  seeds: 3
  figures: [{metric: self_play/return, at_least: 60}, *patches, *equality]
harvest_full_no_overview:
  experiment: harvest_full_summed
  overrides: [env.wrappers.overview=false]
  seeds: 3
  figures: [{metric: self_play/return}, *patches]
harvest_full_aa:
  seeds: 3
  figures: [{metric: self_play/return, at_least: 40}, *patches, *equality]  # twice random play's
harvest_closed_ppo: &closed
  seeds: 2
  figures:
    - {metric: self_play/return}
    - {metric: self_play/apples_left}
harvest_closed_summed:
  <<: *closed
  experiment: harvest_closed_ppo
  overrides: ['env.wrappers=[summed_rewards]']
harvest_partnership_ppo: &partnership
  seeds: 2
  figures:
    - {metric: self_play/return}
    - {metric: self_play/apples_left}
harvest_partnership_summed:
  <<: *partnership
  experiment: harvest_partnership_ppo
  overrides: ['env.wrappers=[summed_rewards]']
