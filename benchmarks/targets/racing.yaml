racing_ppo:
  seeds: 4
  figures:
    - {metric: self_play/finished_lap_0, at_least: 0.9}
    - {metric: self_play/finished_lap_1, at_least: 0.9}
    - {metric: self_play/reward}
racing_aa:
  seeds: 4
  figures:
    - {metric: self_play/finished_lap_0, at_least: 0.9}
    - {metric: self_play/finished_lap_1, at_least: 0.9}
    - {metric: self_play/reward}
