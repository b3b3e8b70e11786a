games: [negotiation, negotiation_ratio, negotiation_strict]
entries:
  - learners: [pg, ppo, mappo, aa, proximal_aa]
    algo:
      network: {name: gru, hidden: [32], memory: 16, input_centre: 0.3, input_scale: 5}
      num_envs: 64
      rollout_steps: 25
      gamma: 0.9
      gae_lambda: 0
      entropy: 0.02
      random_actions: null
      reward_scale: 10
      anneal: {lr: 0.3}
  # A strong start teaches retaliation; the falling weight then lets cooperation grow.
  - learners: [aa, proximal_aa]
    algo:
      advantage: {beta: 2}
      anneal: {advantage: {beta: 0.1}}
    updates: 2400
    log_every: 100
  - learners: [pg, ppo, mappo, aa, proximal_aa]
    games: [negotiation_ratio]
    algo: {reward_scale: 0.67, lr: 1e-2, entropy: 0.1, anneal: {entropy: 0.3}}
  - learners: [aa, proximal_aa]
    games: [negotiation_ratio]
    algo:
      advantage: {beta: 3}
  - learners: [pg, ppo, mappo, aa, proximal_aa]
    games: [negotiation_strict]
    algo: {reward_scale: 0.3, gae_lambda: 0.5, lr: 1e-2, entropy: 0.1, anneal: {entropy: 0.1}}
  - learners: [aa, proximal_aa]
    games: [negotiation_strict]
    algo:
      advantage: {beta: 0.3}
  - learners: [lola]
    games: [negotiation]
    algo:
      network: {input_centre: 0.3, input_scale: 5}
      num_envs: 32
      gamma: 0.8
      entropy: 0
  - learners: [maddpg]
    games: [negotiation]
