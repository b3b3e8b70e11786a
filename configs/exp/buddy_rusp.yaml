# @package _global_
# Five players learn to pair up by signalling, and still do when they are made selfish.
env:
  name: prisoners_buddy
  identity_size: 0
  wrappers:
    random_horizon: {stop_chance: 0.02}
    # In one team a failed pick costs little, so players do not learn to sit out before they learn to signal.
    rusp: {min_team_size: 5, noise: [0, 2]}
algo:
  network: {name: attention, width: 16, memory: 8}
  critic: {shared: true, network: {name: mlp, hidden: [32]}}
  advantage: {name: gae, standardise: false}
  num_envs: 128
  rollout_steps: 20
  gamma: 0.9
  gae_lambda: 0.6
  reward_scale: 0.3
  lr: 5e-3
  critic_lr: 3e-3
  entropy: 0.03
  epochs: 1
  minibatches: 4
  anneal: {lr: 0.2, entropy: 0.5}
# Under much noise from the start, players learn to sit out before they learn to signal. Under little noise throughout,
# their play depends on the weights that they see, and many sit out once those are 0. So the noise starts low and rises.
curriculum:
  num_agents: [5, 5]
  advance: {metric: train/buddies, at_least: 3.5}
  updates: 500
  changes:
    - {env: {wrappers: {rusp: {noise: [0, 0.5]}}}, algo: {lr: 1e-2}}
evaluation:
  evaluators: [self_play]
  episodes: 64
seeds: 4
updates: 300
log_every: 100
