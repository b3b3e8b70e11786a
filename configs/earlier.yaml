# The values that experiments had in earlier releases, so that the command that began a run can still continue it.
ipd_ppo:
  - &plain {updates: 600, algo.lr: 0.003, algo.critic_lr: 0.01, algo.entropy: 0.35}
ipd_aa:
  - &aligned {<<: *plain, algo.advantage.beta: 0.6}
ipd_aa_gru:
  - {updates: 1200, algo.entropy: 0.2, algo.advantage.beta: 0.6, algo.advantage.decay: 1}
ipd_aa_vs_ppo:
  - <<: *aligned
    algo.random_actions: 0.1
    algo.rival.lr: null
    algo.rival.critic_lr: null
    algo.rival.entropy: null
    algo.rival.random_actions: null
