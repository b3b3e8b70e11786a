games:
  - melting_pot/externality_mushrooms__dense
  - melting_pot/territory__open
  - melting_pot/territory__rooms
  - melting_pot/allelopathic_harvest__open
entries:
  # These were chosen for ppo. Its relatives get the same, so that they are compared on one network.
  - learners: [ppo, mappo, proximal_aa]
    algo:
      network: {name: mlp, conv: [16], stride: 2, hidden: [64]}
      critic: {shared: true, network: {name: mlp, hidden: [32]}}
      weights: shared
      num_envs: 16
      rollout_steps: 50
      gamma: 0.95
      gae_lambda: 0.9
      lr: 3e-3
      critic_lr: 2e-3
      entropy: 0.01
      epochs: 1
      minibatches: 8
      anneal: {lr: 0.1, entropy: 0.3}
    # With such long episodes and so many seats, the usual evaluations would far outlast the training.
    evaluation: {episodes: 4, evaluators: [self_play]}
    final_rounds: 4
    updates: 200
    log_every: 100
  # The mushrooms soon die out at first, and standardising would magnify the noise of the empty steps that follow.
  - learners: [ppo, mappo]
    games: [melting_pot/externality_mushrooms__dense]
    algo:
      advantage: {standardise: false}
  # A block first pays 26 steps after it is claimed.
  - learners: [ppo, mappo, proximal_aa]
    games: [melting_pot/territory__open, melting_pot/territory__rooms]
    algo: {gamma: 0.99, gae_lambda: 0.97}
  - learners: [ppo, mappo, proximal_aa]
    games: [melting_pot/allelopathic_harvest__open]
    algo: {num_envs: 4, gamma: 0.97, entropy: 0.002}
