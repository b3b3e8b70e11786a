games: [ipd, stag_hunt, chicken, matching_pennies, matrix, contribution, n_player_ipd, n_player_stag_hunt, tragedy]
entries:
  - learners: [pg, ppo, mappo, maddpg]
    algo:
      network: {hidden: [16]}
    updates: 200
  # A mechanism's entry lies above that of ppo. Players must go on trying a contract or a mediator until it is worth it.
  - learners: [contract, mediator]
    algo:
      lr: 3e-3
      entropy: 0.5
      anneal: {lr: 1, entropy: 0}
  # To punish costs the punisher, so only the entropy bonus keeps the players doing it.
  - learners: [punishment]
    algo: {gamma: 0.9, gae_lambda: 0.8, lr: 3e-3, entropy: 0.5, epochs: 1}
    updates: 400
  # Many random actions keep teaching what to do after a defection, without which shapers never learn to forgive.
  - learners: [aa, proximal_aa]
    algo:
      network: {hidden: [16]}
      advantage: {beta: 1.2}
      gamma: 0.94
      entropy: 0.25
      random_actions: 0.27
    updates: 600
  - learners: [loqa]
    algo:
      network: {hidden: [16]}
      advantage: {beta: 4, decay: 0.6}
      lr: 5e-3
      entropy: 0.15
      random_actions: 0.25
    updates: 400
  # Against a partner who errs often, the hare is the better choice.
  - learners: [aa, proximal_aa]
    games: [stag_hunt]
    algo:
      advantage: {beta: 5}
      gamma: 0.96
      entropy: 0.5
      random_actions: 0.07
    updates: 300
  - learners: [loqa]
    games: [stag_hunt]
    algo:
      advantage: {beta: 10, decay: 0.9}
      gamma: 0.96
      lr: 1.5e-3
      entropy: 0.3
      random_actions: 0.07
  - learners: [lola]
    algo:
      network: {hidden: []}
      lr: 0.02
      critic_lr: 0.05
      entropy: 0.05
    updates: 300
  # Many seeds stay near random play's reward for hundreds of updates.
  - learners: [lola]
    games: [ipd]
    algo: {inner_lr: 0.2, entropy: 0.07, lr: 0.015}
    updates: 1500
  # The imagined step grows with the payoffs. Too long a step makes both seats bully, and crash.
  - learners: [lola]
    games: [chicken]
    algo: {inner_lr: 0.02}
  - learners: [iql, vdn, qmix, apex_qmix]
    updates: 2000
    log_every: 100
  - learners: [nfsp]
    algo:
      network: {hidden: [32]}
    updates: 2000
    log_every: 100
  - learners: [exact_naive, exact_lookahead, exact_lola, exact_lola_2018, exact_sos, exact_cola]
    games: &pairs [ipd, stag_hunt, chicken, matching_pennies, matrix, contribution]
    updates: 200
  - learners: [exact_pola]
    games: *pairs
    updates: 2
  - learners: [good_shepherd, mfos, exact_mfos, shaper, coala]
    games: *pairs
    updates: 300
    log_every: 50
  - learners: [lio]
    algo:
      network: {hidden: [16]}
      payer_network: {hidden: [16]}
      max_payment: 3
    updates: 200
