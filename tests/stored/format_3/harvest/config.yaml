seeds: 1
seed: 0
updates: 4
steps: null
log_every: 4
final_rounds: 1
stop: null
group_size: null
devices_per_run: null
memory_limit: null
env:
  name: harvest
  num_agents: 2
  horizon: 12
  map: small
  random_end: false
  ahead: 3
  behind: 1
  side: 1
  zap_cooldown: 2
  removal: 4
  regrowth: [0.0025, 0.005, 0.025]
  wrappers: {}
algo:
  name: on_policy
  num_envs: 2
  rollout_steps: 5
  opponent: null
  opponent_seats: null
  pool: null
  reward_transforms: []
  anneal: null
  network:
    name: mlp
    hidden: [2]
    activation: relu
    input_centre: 0.0
    input_scale: 1.0
    conv: []
    stride: 1
  critic:
    network:
      name: mlp
      hidden: [2]
      activation: relu
      input_centre: 0.0
      input_scale: 1.0
      conv: []
      stride: 1
    shared: false
    weight: 1.0
    kind: v
    centralised: false
    sees_actions: false
    target_rate: null
    huber: null
    clip: null
  advantage: {name: gae, standardise: true, per_seat: false}
  loss_terms: []
  optimizer: {name: adam}
  gamma: 0.96
  gae_lambda: 0.95
  lr: 0.003
  critic_lr: 0.01
  entropy: 0.01
  overshoot: 0.01
  clip: null
  max_grad_norm: 10.0
  epochs: 1
  minibatches: 1
  random_actions: null
  reward_scale: 1.0
  normalise_rewards: false
  weights: auto
  rival: null
evaluation:
  episodes: 2
  greedy: false
  env: {}
  evaluators: [self_play]
sweep: null
curriculum: null
seeds_at_once: null
init_from: null
checkpoints: {every: null, max_seconds: 300.0, keep_last: 2, keep_every: 4}
wandb: null
tensorboard: false
sources: null
tuned: null
