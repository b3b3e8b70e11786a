seeds: 3
seed: 1000
updates: 200
steps: null
log_every: 100
final_rounds: 16
stop: null
group_size: null
devices_per_run: null
memory_limit: null
env:
  name: cleanup
  num_agents: 7
  horizon: 400
  map: full
  roles: null
  random_end: false
  ahead: 9
  behind: 1
  side: 5
  zap_length: 3
  zap_cooldown: 10
  removal: 50
  clean_cooldown: 2
  grace: 50
  waste_chance: 0.5
  growth: 0.05
  barren_at: 0.4
  wrappers:
    overview: {}
    summed_rewards: {}
algo:
  name: on_policy
  reward_transforms: []
  anneal: {updates: 200, lr: 0.1, entropy: 0.3}
  num_envs: 32
  rollout_steps: 50
  opponent: null
  opponent_seats: null
  pool: null
  network:
    name: mlp
    hidden: [64]
    activation: relu
    input_centre: 0.0
    input_scale: 1.0
    conv: [16]
    stride: 2
  critic:
    network:
      name: mlp
      hidden: [32]
      activation: relu
      input_centre: 0.0
      input_scale: 1.0
      conv: []
      stride: 1
    shared: true
    weight: 1.0
    kind: v
    centralised: false
    sees_actions: false
    target_rate: null
    huber: null
    clip: null
  advantage: {name: team_gae, standardise: true, per_seat: false}
  loss_terms: []
  optimizer: {name: adam}
  gamma: 0.99
  gae_lambda: 0.8
  lr: 0.002
  critic_lr: 0.002
  entropy: 0.01
  overshoot: 0.01
  clip: 0.2
  max_grad_norm: 10.0
  epochs: 1
  minibatches: 8
  random_actions: null
  reward_scale: 0.01
  normalise_rewards: false
  weights: shared
evaluation:
  episodes: 8
  greedy: false
  env: {horizon: 1000}
  evaluators: [self_play]
sweep: null
curriculum:
  num_agents: [7, 7, 7]
  advance: {metric: self_play/waste_share, at_least: null, at_most: 0.25}
  updates: 200
  changes:
  - env: {barren_at: 1}
    updates: 400
  - env: {barren_at: 0.6}
    updates: 200
seeds_at_once: null
init_from: null
checkpoints: {every: null, max_seconds: 300.0, keep_last: 2, keep_every: null}
wandb: null
tensorboard: false
sources: null
tuned: null
