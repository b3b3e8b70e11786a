games: [harvest, cleanup]
entries:
  - learners: [pg, ppo, mappo, aa, proximal_aa]
    algo:
      network: {name: mlp, conv: [16], stride: 2, hidden: [64]}
      critic: {shared: true, network: {name: mlp, hidden: [32]}}
      weights: shared
      num_envs: 16
      rollout_steps: 50
      gamma: 0.99
      gae_lambda: 0.95
      reward_scale: 0.1
      lr: 2e-3
      critic_lr: 2e-3
      entropy: 0.02
      random_actions: null
      anneal: {lr: 0.1, entropy: 0.3}
    updates: 150
    log_every: 50
  - learners: [ppo, mappo, proximal_aa]
    algo: {epochs: 1, minibatches: 8}
  - learners: [aa, proximal_aa]
    algo:
      advantage: {form: average, beta: 8}
  - learners: [iql, vdn, qmix, apex_qmix, nfsp, maddpg]
    algo:
      network: {conv: [16], stride: 2, hidden: [64]}
      num_envs: 8
      capacity: 2000
      batch_size: 16
      gamma: 0.9
      target_rate: 0.05
    updates: 600
    log_every: 200
  - learners: [iql, vdn, qmix, apex_qmix, maddpg]
    algo: {weights: shared}
  # The run is short, so exploration must end early.
  - learners: [iql, vdn, qmix]
    algo:
      epsilon: {steps: 15000}
