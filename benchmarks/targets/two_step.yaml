# Published: the final test rewards of Rashid et al. 2018.
two_step_iql:
  seeds: 20
  figures:
    - {metric: self_play/team_return, at_least: 7, at_most: 7, published: "7"}
    - {metric: q_0/1/A}
    - {metric: q_0/1/B}
two_step_vdn:
  seeds: 20
  figures:
    - {metric: self_play/team_return, at_least: 7, at_most: 7, published: "7"}
    - {metric: q_total/2B/AA}
    - {metric: q_total/2B/BB}
two_step_qmix:
  seeds: 20
  figures:
    - {metric: self_play/team_return, at_least: 8, published: "8"}
    - {metric: q_total/2B/AA, published: "0"}
    - {metric: q_total/2B/BB, published: "8"}
# No returns are published for the rest. For policy gradients, 7 is a legitimate local optimum.
two_step_apex_qmix:
  seeds: 20
  figures:
    - {metric: self_play/team_return, at_least: 7.9}
two_step_pg:
  seeds: 20
  figures:
    - {metric: self_play/team_return, at_least: 7}
two_step_ppo:
  seeds: 20
  figures:
    - {metric: self_play/team_return, at_least: 7}
two_step_maddpg:
  seeds: 20
  figures:
    - {metric: self_play/team_return, at_least: 7}
    # A seat is paid 3.5 in state 2A, and 4 at best.
    - {metric: q_0/2A/BB, at_least: 3, at_most: 4}
    - {metric: q_0/2B/BB, at_most: 4.5}
