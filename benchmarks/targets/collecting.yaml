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
