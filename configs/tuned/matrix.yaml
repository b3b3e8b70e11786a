games: [ipd, stag_hunt, chicken, matching_pennies, matrix]
entries:
  - learners: [pg, ppo, mappo, maddpg]
  - learners: [aa, proximal_aa, loqa]
    algo:
      network: {hidden: [16]}
    updates: 600
  - learners: [aa, proximal_aa]
    algo: {entropy: 0.35}
  - learners: [lola]
    algo:
      network: {hidden: []}
      lr: 0.02
      critic_lr: 0.05
      entropy: 0.05
    updates: 300
  # The imagined step grows with the payoffs. Too long a step makes both seats bully, and crash.
  - learners: [lola]
    games: [chicken]
    algo: {inner_lr: 0.02}
  - learners: [iql, vdn, qmix, apex_qmix]
    updates: 2000
    log_every: 100
  - learners: [nfsp]
    algo:
      network: {hidden: [32]}
    updates: 2000
    log_every: 100
