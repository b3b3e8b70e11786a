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
  # With less entropy, the firms settle on one price before they have learned to react to any other.
  - learners: [aa]
    games: [pricing]
    algo:
      network: {hidden: [32]}
      advantage: {beta: 1, decay: 0.3}
      num_envs: 64
      gamma: 0.95
      reward_scale: 10
      entropy: 1.2
      random_actions: 0.2
    updates: 1500
    log_every: 100
