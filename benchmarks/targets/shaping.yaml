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
# The authors' stored league. Reviews of their paper give 0.44 in self-play.
negotiation_aa:
  seeds: 4
  figures:
    - {metric: self_play/reward, at_least: 0.4, published: "0.314"}
    - {metric: vs_always_defect/reward, at_least: 0.27, published: "0.284"}
negotiation_ppo:
  seeds: 4
  figures:
    - {metric: self_play/reward, published: "0.300"}
    - {metric: vs_always_defect/reward, published: "0.297"}
# Nothing is published for the rest.
negotiation_ratio_aa:
  seeds: 4
  figures:
    - {metric: self_play/reward}
    - {metric: vs_always_defect/reward}
negotiation_strict_aa:
  seeds: 4
  figures:
    - {metric: self_play/reward}
    - {metric: self_play/agreement}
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
