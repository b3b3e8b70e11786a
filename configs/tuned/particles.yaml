games: [spread, formation, line, tag]
entries:
  # Agents see each other only through messages, so a plain network cannot tell which landmark is taken.
  - learners: [pg, ppo, mappo, aa, proximal_aa, team_ppo]
    algo:
      network: {name: mpnn, width: 32}
      critic: {shared: true, network: {name: mlp, hidden: [32]}, weight: 0.5, clip: null}
      weights: team
      normalise_rewards: false
      reward_scale: 0.3
      num_envs: 128
      rollout_steps: 32
      gamma: 0.95
      gae_lambda: 0.9
      entropy: 0.01
      random_actions: null
      lr: 2e-3
      critic_lr: 2e-3
      anneal: {lr: 0.05, entropy: 0.1}
    updates: 600
    log_every: 100
  - learners: [ppo, mappo, proximal_aa, team_ppo]
    algo: {epochs: 2, minibatches: 8, max_grad_norm: 0.5}
  - learners: [aa, proximal_aa]
    algo:
      advantage: {form: average, beta: 0.3}
  - learners: [pg, ppo, mappo, aa, proximal_aa, team_ppo]
    games: [spread, tag]
    algo:
      network: {entity_attention: true}
  - learners: [iql, vdn, qmix, apex_qmix]
    algo: {gamma: 0.9, reward_scale: 0.3}
    updates: 4000
    log_every: 200
  - learners: [nfsp]
    algo: {gamma: 0.9, reward_scale: 0.3, num_envs: 64, eta: 0.4, capacity: 50000, target_rate: 0.05, imitates: greedy}
    updates: 3000
    log_every: 200
  - learners: [maddpg]
