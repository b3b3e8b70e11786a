# Scripted cooperators earn 0.347 a step in the Coin Game, and 0.5 in negotiation.
coin_qmix:
  seeds: 4
  figures:
    - {metric: self_play/reward, at_least: 0.28}
coin_vdn:
  seeds: 4
  figures:
    - {metric: self_play/reward, at_least: 0.28}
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
# A soup pays 20, and only soups count. The target is ours: eight in 400 steps.
overcooked_ppo:
  seeds: 4
  figures:
    - {metric: self_play/return, at_least: 160}
