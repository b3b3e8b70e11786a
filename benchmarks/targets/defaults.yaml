# A game and a learner with nothing else given. To forgive is to cooperate again once the other does: policy/DC.
ipd_aa_defaults:
  experiment: null
  overrides: [env=ipd, algo=aa]
  seeds: 8
  figures:
    - {metric: self_play/reward, at_least: -1.15}
    - {metric: policy/DC, at_least: 0.8}
    - {metric: policy/CD, at_most: 0.3}
ipd_loqa_defaults:
  experiment: null
  overrides: [env=ipd, algo=loqa]
  seeds: 8
  figures:
    - {metric: self_play/reward, at_least: -1.15}
    - {metric: policy/DC, at_least: 0.8}
    - {metric: policy/CD, at_most: 0.3}
stag_hunt_aa_defaults:
  experiment: null
  overrides: [env=stag_hunt, algo=aa]
  seeds: 8
  figures:
    - {metric: self_play/reward, at_least: 3.5}
# Random play earns -2.5.
chicken_lola_defaults:
  experiment: null
  overrides: [env=chicken, algo=lola]
  seeds: 8
  figures:
    - {metric: self_play/reward, at_least: -2.5}
battle_nfsp_defaults:
  experiment: null
  overrides: [env=battle, algo=nfsp]
  seeds: 8
  figures:
    - {metric: exploitability, at_most: 0.7}
spread_mappo_defaults:
  experiment: null
  overrides: [env=spread, algo=mappo]
  seeds: 8
  figures:
    - {metric: self_play/success, at_least: 0.8}
coin_game_aa_defaults:
  experiment: null
  overrides: [env=coin_game, algo=aa]
  seeds: 8
  figures:
    - {metric: self_play/reward, at_least: 0.25}
    - {metric: vs_always_defect/reward, at_least: -0.1}
