# Mutual cooperation earns -1 a step, and mutual defection, where ipd_ppo ends, -2.
ipd_lola:
  seeds: 8
  figures:
    - {metric: self_play/reward, at_least: -1.5}
    - {metric: policy/CC}
    - {metric: policy/CD}
