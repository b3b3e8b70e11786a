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
