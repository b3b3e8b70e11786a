# On the small maps, with Melting Pot's numbers of players, views and rates.
coins_ppo: &coins
  seeds: 2
  figures:
    - {metric: self_play/return}
    - {metric: vs_random/return}
    - {metric: self_play/own_coin_share}
coins_summed:
  <<: *coins
  experiment: coins_ppo
  overrides: ['env.wrappers=[summed_rewards]']
coins_aa:
  seeds: 3
  figures:
    - {metric: self_play/return}
    - {metric: self_play/own_coin_share, at_least: 0.8}
    - {metric: vs_always_defect/defection}
    - {metric: vs_always_defect/opponent_reward, minus: self_play/reward, at_most: 0}  # what defecting gains
coop_mining_ppo: &coop_mining
  seeds: 2
  figures:
    - {metric: self_play/return}
    - {metric: self_play/gold_mined}
coop_mining_summed:
  <<: *coop_mining
  experiment: coop_mining_ppo
  overrides: ['env.wrappers=[summed_rewards]']
gift_refinements_ppo: &gift_refinements
  seeds: 2
  figures:
    - {metric: self_play/return}
    - {metric: self_play/tokens_received}
gift_refinements_summed:
  <<: *gift_refinements
  experiment: gift_refinements_ppo
  overrides: ['env.wrappers=[summed_rewards]']
