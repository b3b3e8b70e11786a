# The paper's text was not at hand, so no published figure is given. The best team return in the room is 9.
escape_room_lio:
  seeds: 8
  figures:
    - {metric: self_play/team_return, at_least: 8.5}
    - {metric: self_play/created_reward}
escape_room_ppo_defaults:
  experiment: null
  overrides: [env=escape_room, algo=ppo]
  seeds: 8
  figures:
    - {metric: self_play/team_return}
ipd_lio:
  seeds: 8
  figures:
    - {metric: self_play/reward, at_least: -1.15}
    - {metric: self_play/created_reward}
ipd_lio_vs_ppo:
  seeds: 8
  figures:
    - {metric: self_play/reward_0, at_least: -0.5}
    - {metric: self_play/reward_1}
    - {metric: self_play/net_transfer_1}
