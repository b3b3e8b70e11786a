# One-shot equilibria: all defect, Cournot's total of 60, and the fishery's open access at 8.33.
n_player_ipd_ppo:
  seeds: 4
  figures:
    - {metric: self_play/reward, at_most: 1.05}
n_player_stag_hunt_ppo: &nobody
  seeds: 4
  figures:
    - {metric: self_play/reward, at_least: -0.05, at_most: 0.05}
tragedy_ppo: *nobody
contribution_ppo: *nobody
cournot_ppo:
  seeds: 4
  figures:
    - {metric: self_play/total, at_least: 58, at_most: 62}
fishery_ppo:
  seeds: 4
  figures:
    - {metric: self_play/total, at_least: 8, at_most: 8.67}
    - {metric: self_play/reward, at_least: -0.05, at_most: 0.05}
