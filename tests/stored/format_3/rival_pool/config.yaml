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
  name: ipd
  num_agents: 2
  horizon: 16
  payoffs:
  - - [-1.0, -1.0]
    - [-3.0, 0.0]
  - - [0.0, -3.0]
    - [-2.0, -2.0]
  wrappers: {}
algo:
  name: on_policy
  num_envs: 4
  rollout_steps: 4
  opponent: null
  opponent_seats: null
  pool: {size: 3, every: 2, groups: 2, share: 1.0, teams: 1}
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
    shared: true
    weight: 1.0
    kind: v
    centralised: false
    sees_actions: false
    target_rate: null
    huber: null
    clip: null
  advantage: {name: alignment, standardise: true, per_seat: false, beta: 0.6, form: discounted,
    decay: 1.0}
  loss_terms: []
  optimizer: {name: adam}
  gamma: 0.9
  gae_lambda: 0.0
  lr: 0.003
  critic_lr: 0.01
  entropy: 0.2
  overshoot: 0.01
  clip: null
  max_grad_norm: 10.0
  epochs: 1
  minibatches: 1
  random_actions: 0.1
  reward_scale: 1.0
  normalise_rewards: true
  weights: auto
  rival:
    advantage: {name: gae, standardise: true, per_seat: false}
    lr: 0.002
    critic_lr: null
    entropy: null
    clip: null
    random_actions: null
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
