# No returns are published for these learners on these games. On two_step, 7 is a legitimate local optimum.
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
# Scripted cooperators earn 0.347 a step in the Coin Game, and 0.5 in negotiation.
coin_mappo:
  seeds: 4
  figures:
    - {metric: self_play/reward, at_least: 0.28}
coin_maddpg:
  seeds: 4
  figures:
    - {metric: self_play/reward, at_least: 0.28}
negotiation_maddpg:
  seeds: 4
  figures:
    - {metric: self_play/reward, at_least: 0.45}
