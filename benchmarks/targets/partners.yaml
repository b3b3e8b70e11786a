# No published figures were found, so the targets are ours.
partner_choice_pg:
  seeds: 8
  figures:
    - {metric: self_play/cooperation, at_least: 0.7}
    - {metric: self_play/reward}
partner_choice_random_pairing:
  experiment: partner_choice_pg
  overrides: [env.random_pairing=1]
  seeds: 8
  figures:
    - {metric: self_play/cooperation, at_most: 0.1}
    - {metric: self_play/reward}
