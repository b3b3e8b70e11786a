# A soup pays 20, and only soups count. The target is ours: eight in 400 steps.
overcooked_ppo:
  seeds: 4
  figures:
    - {metric: self_play/return, at_least: 160}
