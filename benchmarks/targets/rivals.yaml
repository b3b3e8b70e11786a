# Published: Table 3 of Foerster et al. 2018, whose LOLA is the 2018 form.
ipd_exact_naive:
  seeds: 64
  figures:
    - {metric: self_play/reward, at_most: -1.95}
    - {metric: exact/reward, published: "-1.98"}
ipd_exact_lola: &lola
  seeds: 64
  figures:
    - {metric: self_play/reward, at_least: -1.12}
    - {metric: exact/reward}
ipd_exact_lola_2018:
  seeds: 64
  experiment: ipd_exact_lola
  overrides: [algo.rule=lola_2018]
  figures:
    - {metric: self_play/reward, at_least: -1.12}
    - {metric: exact/reward, published: "-1.06"}
ipd_exact_sos: *lola
# The criterion for tit-for-tat of Zhao et al. 2022: 80% of mutual cooperation's 0.33, and retaliation by both seats.
ipd_exact_pola:
  seeds: 20
  figures:
    - {metric: exact/reward, at_least: 0.264}
    - {metric: policy/CD_0, at_most: 0.65}
    - {metric: policy/CD_1, at_most: 0.65}
    - {metric: policy/DD_0, at_most: 0.65}
    - {metric: policy/DD_1, at_most: 0.65}
# The closed forms are 4/3 and 1.1708.
tandem_lola:
  seeds: 4
  figures:
    - {metric: self_play/total, at_least: 1.3323, at_most: 1.3343}
tandem_cola:
  seeds: 4
  figures:
    - {metric: self_play/total, at_least: 1.1698, at_most: 1.1718}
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
# One-shot equilibria: all defect, Cournot's total of 60, and the fishery's open access at 8.33.
n_player_ipd_ppo:
  seeds: 4
  figures:
    - {metric: self_play/reward, at_most: 1.05}
n_player_stag_hunt_ppo: &nobody
  seeds: 4
  figures:
    - {metric: self_play/reward, at_least: -0.05, at_most: 0.05}
tragedy_ppo: *nobody
contribution_ppo: *nobody
cournot_ppo:
  seeds: 4
  figures:
    - {metric: self_play/total, at_least: 58, at_most: 62}
fishery_ppo:
  seeds: 4
  figures:
    - {metric: self_play/total, at_least: 8, at_most: 8.67}
    - {metric: self_play/reward, at_least: -0.05, at_most: 0.05}
