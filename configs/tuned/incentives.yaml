games: [escape_room, partner_choice, sender_receiver]
entries:
  # The seats must take different roles, so each has its own weights. With a long view, a seat that is paid would rather
  # stay than leave. Unscaled advantages and the entropy bonus keep the puller answering to what it is paid.
  - learners: [pg, ppo, mappo, aa, proximal_aa, lio]
    games: [escape_room]
    algo:
      network: {hidden: [16]}
      weights: separate
      num_envs: 64
      rollout_steps: 5
      gamma: 0.4
      lr: 3e-3
      critic_lr: 1e-2
      entropy: 0.5
      anneal: {lr: 1.0, entropy: 0.15}
    updates: 600
    log_every: 100
  - learners: [ppo, lio]
    games: [escape_room]
    algo:
      advantage: {standardise: false}
      clip: null
      epochs: 1
      minibatches: 1
  - learners: [lio]
    games: [escape_room]
    algo:
      payer_network: {hidden: [16]}
      cost_lr: 3e-4
