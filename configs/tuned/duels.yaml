games: [kuhn, leduc, battle]
entries:
  # Self-play circles round an equilibrium. A large entropy bonus and falling steps let it settle.
  - learners: [pg, ppo, mappo, aa, proximal_aa, loqa]
    algo:
      network: {hidden: [32]}
      gamma: 0.99
      gae_lambda: 0.9
      entropy: 0.2
      random_actions: null
      anneal: {lr: 0.05}
  # Rivals have no interest in common, so strong shaping only bends the gradient.
  - learners: [aa, proximal_aa, loqa]
    algo:
      advantage: {beta: 0.1}
  - learners: [lola, maddpg]
  - learners: [iql, vdn, qmix, apex_qmix]
    updates: 2000
    log_every: 100
  - learners: [nfsp]
    games: [kuhn]
    algo:
      network: {hidden: [32]}
      gamma: 1
      lr: 3e-3
      average_lr: 2e-3
      anneal: {lr: 0.1, average_lr: 0.02}
      epsilon: {start: 0.1, end: 0.02, steps: 5e6}
      capacity: 50000
      reservoir_capacity: 1000000
    updates: 10000
    log_every: 500
  - learners: [nfsp]
    games: [leduc]
    algo:
      network: {hidden: [128]}
      gamma: 1
      reward_scale: 0.25
      eta: 0.25
      epsilon: {start: 0.3, end: 0.08, steps: 5e6}
      num_envs: 128
      lr: 2e-3
      average_lr: 4e-3
      anneal: {lr: 0.3, average_lr: 0.01}
      target_rate: 0.03
      capacity: 100000
      reservoir_capacity: 1000000
    updates: 20000
    log_every: 1000
  # Wide exploration covers the states that an exploiter would steer to.
  - learners: [nfsp]
    games: [battle]
    algo:
      network: {hidden: [64, 64, 64], input_centre: 0.5, input_scale: 4}
      duelling: true
      gamma: 0.97
      eta: 0.4
      epsilon: 0.5
      imitates: greedy
      num_envs: 128
      lr: 3e-3
      average_lr: 5e-3
      anneal: {lr: 0.2, average_lr: 0.02}
      target_rate: 0.05
      capacity: 50000
      reservoir_capacity: 1000000
    updates: 6000
    log_every: 500
