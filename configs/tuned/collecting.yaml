games:
  - melting_pot/coins
  - melting_pot/coop_mining
  - melting_pot/gift_refinements
  - melting_pot/prisoners_dilemma_in_the_matrix__repeated
  - melting_pot/prisoners_dilemma_in_the_matrix__arena
  - melting_pot/stag_hunt_in_the_matrix__repeated
  - melting_pot/stag_hunt_in_the_matrix__arena
  - melting_pot/chicken_in_the_matrix__repeated
  - melting_pot/chicken_in_the_matrix__arena
entries:
  # These were tuned with ppo. Its relatives get the same, so that they are compared on one network.
  - learners: [ppo, mappo, proximal_aa]
    algo:
      network: {name: mlp, conv: [16], stride: 2, hidden: [64]}
      critic: {shared: true, network: {name: mlp, hidden: [32]}}
      weights: shared
      num_envs: 16
      rollout_steps: 50
      gamma: 0.95
      gae_lambda: 0.9
      lr: 3e-3
      critic_lr: 2e-3
      entropy: 0.01
      epochs: 1
      minibatches: 8
      anneal: {lr: 0.1, entropy: 0.3}
    updates: 200
    log_every: 100
  - learners: [ppo, mappo, proximal_aa]
    games: [melting_pot/coins]
    updates: 400
    log_every: 200
  # An interaction is paid 17 steps after it begins.
  - learners: [ppo, mappo, proximal_aa]
    games:
      - melting_pot/prisoners_dilemma_in_the_matrix__repeated
      - melting_pot/stag_hunt_in_the_matrix__repeated
      - melting_pot/chicken_in_the_matrix__repeated
      - melting_pot/prisoners_dilemma_in_the_matrix__arena
      - melting_pot/stag_hunt_in_the_matrix__arena
      - melting_pot/chicken_in_the_matrix__arena
    algo: {gamma: 0.98, gae_lambda: 0.95, reward_scale: 0.3}
  # A view of 5 x 5 cells needs no convolution.
  - learners: [ppo, mappo, proximal_aa]
    games:
      - melting_pot/prisoners_dilemma_in_the_matrix__repeated
      - melting_pot/stag_hunt_in_the_matrix__repeated
      - melting_pot/chicken_in_the_matrix__repeated
    algo:
      network: {conv: [], stride: 1}
      num_envs: 64
