# Published: Table 1 of Agarwal, Kumar and Sycara 2019 for three agents, and their released weights for ten.
formation_mpnn:
  seeds: 2
  figures:
    - {metric: self_play/success, at_least: 0.99, published: 1.0}
    - {metric: self_play/episode_length, published: 13.56}
formation_limited_range:
  experiment: formation_mpnn
  overrides: [env.link_range=1]
  seeds: 2
  figures:
    - {metric: self_play/success, at_least: 0.99, published: 1.0}
    - {metric: self_play/episode_length, published: 12.97}
spread_mpnn:
  seeds: 2
  figures:
    - {metric: self_play/success, at_least: 0.98, published: 1.0}
    - {metric: self_play/episode_length, published: 14.12}
line_mpnn:
  seeds: 2
  figures:
    - {metric: self_play/success, at_least: 0.98, published: 0.98}
    - {metric: self_play/episode_length, published: 15.14}
tag_mpnn:
  seeds: 3
  figures:
    - {metric: team_0/gain, at_least: 1}
    - {metric: team_1/gain, at_least: 1}
    - {metric: team_0/return}
formation_curriculum:
  seeds: 3
  figures:
    - {metric: self_play/success, at_least: 0.99, published: 0.99}
    - {metric: self_play/episode_length, published: 24.8}
spread_curriculum:
  first_seed: 1001  # its settings were tuned on seed 1000
  seeds: 1
  figures:
    - {metric: self_play/success, at_least: 0.85, published: 0.78}
    - {metric: self_play/episode_length, published: 25.3}
line_curriculum:
  first_seed: 1001  # likewise
  seeds: 2
  figures:
    - {metric: self_play/success, at_least: 0.85, published: 0.81}
    - {metric: self_play/episode_length, published: 23.3}
# `benchmarks.zero_shot` plays these in teams of other sizes. Published: their Table 4.
line_five:
  seeds: 3
  figures:
    - {metric: self_play/success, at_least: 0.99, published: 0.99}
formation_five:
  seeds: 3
  figures:
    - {metric: self_play/success, at_least: 0.99, published: 1.0}
