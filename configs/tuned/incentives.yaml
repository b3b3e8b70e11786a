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
  # Choosing by reputation pays only if the seats differ, so each has its own weights, and a small batch keeps them apart.
  - learners: [pg, ppo]
    games: [partner_choice]
    algo:
      network: {name: attention, width: 8, memory: null}
      critic: {shared: true, network: {name: mlp, hidden: [16]}}
      advantage: {standardise: false}
      weights: separate
      num_envs: 8
      rollout_steps: 20
      gamma: 0.98
      gae_lambda: 0.9
      reward_scale: 0.1
      lr: 6e-3
      critic_lr: 5e-3
      entropy: 0.02
      clip: null
      epochs: 1
      minibatches: 1
    updates: 1500
    log_every: 300
  # For use with cheap_talk. A high entropy bonus keeps every symbol in use while the sender and the receiver chase each
  # other round the circle.
  - learners: [pg, ppo]
    games: [sender_receiver]
    algo:
      network: {hidden: []}
      rollout_steps: 2
      gamma: 1.0
      gae_lambda: 1.0
      reward_scale: 0.011
      lr: 0.06
      critic_lr: 1e-2
      entropy: 0.32
      clip: null
      epochs: 1
      minibatches: 1
      anneal: {lr: 0.3, entropy: 0.8}
    updates: 900
    log_every: 300
