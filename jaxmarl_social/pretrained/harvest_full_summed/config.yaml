seeds: 3
seed: 1000
updates: 500
steps: null
log_every: 100
final_rounds: 16
stop: null
group_size: null
devices_per_run: null
memory_limit: null
env:
  name: harvest
  num_agents: 7
  horizon: 400
  map: full
  roles: null
  random_end: false
  ahead: 9
  behind: 1
  side: 5
  zap_length: 3
  zap_cooldown: 2
  removal: 4
  regrowth: [0.0025, 0.005, 0.025]
  wrappers:
    overview: {}
    summed_rewards: {}
algo:
  name: on_policy
  reward_transforms: []
  anneal: {updates: 500, lr: 0.1, entropy: 0.3}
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
  gamma: 0.997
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
  reward_scale: 0.03
  normalise_rewards: false
  weights: shared
evaluation:
  episodes: 8
  greedy: false
  env: {horizon: 1000}
  evaluators: [self_play]
sweep: null
curriculum: null
seeds_at_once: null
init_from: null
checkpoints: {every: null, max_seconds: 300.0, keep_last: 2, keep_every: null}
wandb: null
tensorboard: false
sources: null
tuned: null
