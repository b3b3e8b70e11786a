seeds: 3
seed: 1000
updates: 900
steps: null
log_every: 25
final_rounds: 16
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
  num_envs: 128
  rollout_steps: 16
  opponent: null
  opponent_seats: null
  pool: null
  reward_transforms: []
  anneal: null
  network:
    name: mlp
    hidden: [16]
    activation: relu
    input_centre: 0.0
    input_scale: 1.0
    conv: []
    stride: 1
  critic:
    network:
      name: mlp
      hidden: [16]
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
  advantage: {name: alignment, standardise: true, per_seat: false, beta: 0.52, form: discounted,
    decay: 1.0}
  loss_terms: []
  optimizer: {name: adam}
  gamma: 0.9
  gae_lambda: 0.0
  lr: 0.0027
  critic_lr: 0.02
  entropy: 0.55
  overshoot: 0.01
  clip: null
  max_grad_norm: 10.0
  epochs: 1
  minibatches: 1
  random_actions: 0.1
  reward_scale: 1.0
  normalise_rewards: false
  weights: auto
  rival: null
evaluation:
  episodes: 128
  greedy: false
  env: {}
  evaluators: null
sweep: null
curriculum: null
seeds_at_once: null
init_from: null
checkpoints: {every: null, max_seconds: 300.0, keep_last: 2, keep_every: null}
wandb: null
tensorboard: false
sources: null
tuned: null
