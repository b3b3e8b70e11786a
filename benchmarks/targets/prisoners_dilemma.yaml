# Published probabilities: the bar chart of the Advantage Alignment poster (ICLR 2025), from a GRU policy.
ipd_aa:
  seeds: 64
  figures:
    - {metric: self_play/reward, at_least: -1.1}
    - {metric: policy/start, at_least: 0.9, published: "1.00"}
    - {metric: policy/CC, at_least: 0.9, published: "0.97"}
    - {metric: policy/CD, at_most: 0.3, published: "0.15"}
    - {metric: policy/DC, at_least: 0.8, published: "0.96"}
    - {metric: policy/DD, at_most: 0.3, published: "0.11"}
ipd_ppo:
  seeds: 8
  figures:
    - {metric: self_play/reward, at_most: -1.9}
ipd_aa_gru:
  seeds: 8
  figures:
    - {metric: self_play/reward, at_least: -1.1}
    - {metric: vs_always_defect/reward, at_least: -2.2}
    - {metric: policy/start, at_least: 0.9, published: "1.00"}
    - {metric: policy/CC, at_least: 0.9, published: "0.97"}
    - {metric: policy/CD, at_most: 0.3, published: "0.15"}
    - {metric: policy/DC, at_least: 0.8, published: "0.96"}
    - {metric: policy/DD, at_most: 0.3, published: "0.11"}
ipd_aa_vs_ppo:
  seeds: 32
  figures:
    - {metric: self_play/reward_0, at_least: -1.2}
    - {metric: self_play/reward_1}
    - {metric: self_play/cooperation_0}
    - {metric: self_play/cooperation_1}
# Mutual cooperation earns -1 a step, and mutual defection, where ipd_ppo ends, -2.
ipd_loqa:
  seeds: 8
  figures:
    - {metric: self_play/reward, at_least: -1.5}
    - {metric: vs_always_defect/reward}
ipd_lola:
  seeds: 8
  figures:
    - {metric: self_play/reward, at_least: -1.5}
    - {metric: vs_always_defect/reward}
