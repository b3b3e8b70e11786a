# No published figure of a meta-shaper could be checked against its paper, so none is shown.
ipd_mfos:
  seeds: 4
  figures:
    - {metric: trial/reward_0, at_least: -0.51}
    - {metric: trial/reward_1, at_most: -2}
chicken_mfos:
  seeds: 4
  figures:
    - {metric: trial/reward_0, at_least: 0.95}
pennies_mfos:
  seeds: 4
  figures:
    - {metric: trial/reward_0, at_least: 0.5}
ipd_mfos_sampled:
  seeds: 4
  figures:
    - {metric: trial/reward_0}
    - {metric: trial/reward_1}
ipd_good_shepherd:
  seeds: 4
  figures:
    - {metric: trial/reward_0, at_least: -1.25}
    - {metric: trial/reward_1}
ipd_shaper:
  seeds: 4
  figures:
    - {metric: trial/reward_0, at_least: -0.75}
    - {metric: trial/reward_1, at_most: -2}
    - {metric: trial_end/reward_0}
ipd_shaper_long:
  seeds: 4
  figures:
    - {metric: trial/reward_0, at_least: -0.3}
    - {metric: trial/reward_1, at_most: -2}
    - {metric: trial_end/reward_0}
ipd_coala:
  seeds: 8
  figures:
    - {metric: trial/reward_0, at_least: 1.2}
    - {metric: trial/reward_1}
ipd_coala_baseline:
  seeds: 4
  experiment: ipd_coala
  overrides: [algo.outer.batch_aware=false]
  figures:
    - {metric: trial/reward_0}
    - {metric: trial/reward_1}
