games: [indirect_reciprocity, prisoners_buddy]
entries:
  - learners: [pg, ppo, mappo, aa, proximal_aa]
    algo:
      network: {name: attention, width: 16, memory: 8}
      critic: {shared: true, network: {name: mlp, hidden: [32]}}
      num_envs: 64
      rollout_steps: 20
      gae_lambda: 0.6
      reward_scale: 0.3
      lr: 5e-3
      entropy: 0.03
    updates: 300
  - learners: [iql, vdn, qmix, apex_qmix]
    algo: {gamma: 0.9, reward_scale: 0.3}
    updates: 2000
    log_every: 100
  - learners: [nfsp]
    algo: {gamma: 0.9, reward_scale: 0.3, num_envs: 64, eta: 0.4, capacity: 50000}
    updates: 1000
    log_every: 100
  - learners: [maddpg]
    updates: 300
