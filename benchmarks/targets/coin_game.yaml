# Coin Game: the league on the Advantage Alignment poster (ICLR 2025), which is on the absolute view.
coin_aa_absolute:
  seeds: 8
  figures:
    - {metric: self_play/reward, at_least: 0.28, published: "0.28"}
    - {metric: vs_always_defect/reward, at_least: -0.084, published: "-0.084"}
coin_loqa_absolute:
  seeds: 8
  figures:
    - {metric: self_play/reward, at_least: 0.3, published: "0.30"}
    - {metric: vs_always_defect/reward, at_least: -0.054, published: "-0.054"}
coin_aa:
  seeds: 8
  figures:
    - {metric: self_play/reward, at_least: 0.29}
    - {metric: vs_always_defect/reward, at_least: -0.06}
coin_loqa:
  seeds: 8
  figures:
    - {metric: self_play/reward, at_least: 0.29}
    - {metric: vs_always_defect/reward, at_least: -0.06}
coin_ppo:
  seeds: 4
  figures:
    - {metric: self_play/reward}
    - {metric: vs_always_defect/reward}
