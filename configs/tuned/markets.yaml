games: [tandem, cournot, fishery, pricing]
entries:
  # Payoffs are steep here, and the steps of the matrix games would diverge.
  - learners: [exact_naive]
    games: [tandem, cournot]
    algo: {lr: 0.1}
    updates: 200
  - learners: [exact_lookahead, exact_lola, exact_lola_2018, exact_sos]
    games: [tandem, cournot]
    algo: {lr: 0.1, rule: {inner_lr: 0.1}}
    updates: 200
  # Its own defaults are those of Calvano et al. 2020.
  - learners: [tabular_q]
    games: [pricing]
  - learners: [ppo]
    games: [pricing]
    algo:
      network: {hidden: [32]}
      weights: separate
      num_envs: 64
      gamma: 0.95
      reward_scale: 10
      entropy: 0.003
    updates: 1000
    log_every: 100
  # With a small beta, the firms settle near the Nash price.
  - learners: [aa]
    games: [pricing]
    algo:
      network: {hidden: [32]}
      advantage: {beta: 6, decay: 0.1}
      num_envs: 64
      gamma: 0.95
      reward_scale: 10
      lr: 1e-2
      entropy: 0.8
      random_actions: 0.4
    updates: 1500
    log_every: 100
