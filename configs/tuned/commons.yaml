games:
  - harvest
  - cleanup
  - melting_pot/commons_harvest__open
  - melting_pot/commons_harvest__closed
  - melting_pot/commons_harvest__partnership
  - melting_pot/clean_up
entries:
  - learners: [pg, ppo, mappo, aa, proximal_aa, lio]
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
  - learners: [ppo, mappo, proximal_aa, lio]
    algo: {epochs: 1, minibatches: 8}
  # A payment should be of the size of a step's reward.
  - learners: [lio]
    algo:
      payer_network: {hidden: [16]}
      max_payment: 0.2
      payer_lr: 2e-3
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
  - learners: [qmix, apex_qmix]
    algo: {mixer_width: 8, lr: 3e-4}
    updates: 1200
  - learners: [maddpg]
    algo: {gradient_steps: 2, lr: 3e-4, critic_lr: 1e-3, output_penalty: 0.01}
  - learners: [nfsp]
    algo:
      rollout_steps: 2
      capacity: 10000
      reservoir_capacity: 4000
      batch_size: 32
      warmup: 200
      eta: 0.5
      imitates: greedy
      average_lr: 3e-3
      epsilon: {start: 1.0, end: 0.1, steps: 8000}
    updates: 4000
    log_every: 1000
  # As in the experiments harvest_ppo and cleanup_ppo. The usual evaluations would far outlast the training.
  - learners: [ppo, mappo]
    games:
      - melting_pot/commons_harvest__open
      - melting_pot/commons_harvest__closed
      - melting_pot/commons_harvest__partnership
      - melting_pot/clean_up
    algo: {num_envs: 64}
    evaluation: {episodes: 8, evaluators: [self_play]}
    final_rounds: 4
    updates: 700
    log_every: 100
  - learners: [ppo, mappo]
    games: [melting_pot/clean_up]
    algo: {gamma: 0.98}
