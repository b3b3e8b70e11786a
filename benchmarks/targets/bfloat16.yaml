# The targets are those of the same experiments in float32.
ipd_aa_bfloat16:
  experiment: ipd_aa
  overrides: [algo.network.dtype=bfloat16]
  seeds: 32
  figures:
    - {metric: self_play/reward, at_least: -1.1}
    - {metric: policy/CD, at_most: 0.3}
    - {metric: policy/DC, at_least: 0.8}
coin_aa_bfloat16:
  experiment: coin_aa
  overrides: [algo.network.dtype=bfloat16]
  seeds: 4
  figures:
    - {metric: self_play/reward, at_least: 0.29}
    - {metric: vs_always_defect/reward, at_least: -0.06}
