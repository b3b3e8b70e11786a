games: [two_step]
entries:
  - learners: [pg, ppo, mappo, aa, proximal_aa, loqa, lola, maddpg]
    algo:
      network: {hidden: [32]}
      gamma: 0.99
    updates: 200
  - learners: [iql, vdn, qmix, apex_qmix, nfsp]
    algo:
      network: {hidden: [64]}
      gamma: 0.99
      lr: 5e-3
      target_rate: 0.05
    updates: 2000
    log_every: 100
