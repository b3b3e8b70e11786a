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
