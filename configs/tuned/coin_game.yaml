games: [coin_game]
entries:
  # Retaliating takes memory, and past snapshots keep defectors in view. Naive learners get the same, as controls.
  - learners: [pg, ppo, mappo, aa, proximal_aa, loqa]
    algo:
      network: {name: gru, hidden: [64], memory: 32}
      critic: {kind: q, target_rate: 0.05, huber: 1}
      pool: {size: 400, every: 10, groups: 8}
      num_envs: 256
      gamma: 0.9
      gae_lambda: 0
      lr: 5e-3
      critic_lr: 1e-2
      entropy: 0.1
      random_actions: null
      anneal: {lr: 0.05, entropy: 0.1}
  # Cooperation grows only once they have learned to retaliate, which takes a third of this.
  - learners: [aa, proximal_aa, loqa]
    updates: 2400
    log_every: 100
  - learners: [aa, proximal_aa]
    algo:
      advantage: {beta: 0.75, standardise: false}
  - learners: [loqa]
    algo:
      advantage: {beta: 1.2, opponent_lambda: 0.7}
      critic: {target_rate: 0.04}
  - learners: [lola]
    algo:
      network: {hidden: [64]}
      num_envs: 32
      gamma: 0.8
      lr: 1e-2
      inner_lr: 0.03
  - learners: [iql, vdn, qmix, apex_qmix]
    algo: {gamma: 0.9, rollout_steps: 4, sequence_length: 1, capacity: 50000, batch_size: 128, target_rate: 0.05, lr: 3e-3}
    updates: 4000
    log_every: 200
  - learners: [nfsp]
    algo: {gamma: 0.8, eta: 0.4, num_envs: 64, lr: 3e-3, average_lr: 3e-3, target_rate: 0.05, imitates: greedy}
    updates: 3000
    log_every: 200
  - learners: [maddpg]
