# No figures were published: the targets are ours. Agents are judged selfish and without noise.
ipd_rusp:
  seeds: 8
  figures:
    - {metric: self_play/defection, at_most: 0.1}
    - {metric: vs_always_cooperate/defection, at_most: 0.1}
    - {metric: vs_always_defect/defection, at_least: 0.6}
    - {metric: vs_tit_for_tat/defection}
ipd_selfish:
  seeds: 4
  figures:
    - {metric: self_play/defection, at_least: 0.9}
reciprocity_rusp:
  seeds: 8
  figures:
    - {metric: self_play/defection, at_most: 0.2}
    - {metric: hold_out/gap, at_least: 0.3}
    - {metric: hold_out/defection_vs_always_cooperate}
    - {metric: rapport_always_defect/defection_among_agents, at_most: 0.2}
    - {metric: rapport_always_defect/defection}
reciprocity_selfish:
  seeds: 2
  figures:
    - {metric: self_play/defection}
    - {metric: hold_out/gap}
buddy_rusp:
  seeds: 8
  figures:
    - {metric: self_play/buddies, at_least: 3}
    - {metric: self_play/partnership_length}
buddy_selfish:
  seeds: 4
  figures:
    - {metric: self_play/buddies}
