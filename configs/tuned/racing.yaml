games: [racing]
entries:
  - learners: [pg, ppo, mappo, aa, proximal_aa]
    algo:
      network: {activation: tanh}
      num_envs: 64
      rollout_steps: 32
      gamma: 0.99
      gae_lambda: 0.9
      reward_scale: 0.3
      entropy: 0
      random_actions: null
      anneal: {lr: 0.05}
    updates: 1000
    log_every: 100
  - learners: [ppo, mappo, proximal_aa]
    algo: {minibatches: 4, critic_lr: 2e-3}
  - learners: [aa, proximal_aa]
    algo:
      advantage: {form: average, beta: 0.3}
  - learners: [maddpg]
    algo: {gamma: 0.97}
    updates: 2500
    log_every: 250
  # A whole episode is too long to differentiate twice.
  - learners: [lola]
    algo:
      network: {activation: tanh}
      num_envs: 16
      rollout_steps: 100
      gamma: 0.97
      lr: 1e-2
      inner_lr: 0.01
      entropy: 0
    updates: 400
