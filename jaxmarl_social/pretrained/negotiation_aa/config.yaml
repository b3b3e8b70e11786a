seeds: 3
seed: 1000
updates: 2400
steps: null
log_every: 100
final_rounds: 16
stop: null
group_size: null
devices_per_run: null
memory_limit: null
env:
  name: negotiation
  num_agents: 2
  horizon: 50
  sampling: high_contrast
  min_turns: 1
  mean_turns: 1.0
  max_turns: 1
  share: capped
  wrappers: {}
algo:
  name: on_policy
  num_envs: 64
  rollout_steps: 25
  opponent: null
  opponent_seats: null
  pool: null
  reward_transforms: []
  anneal: {updates: 2400, lr: 0.3, entropy: 1.0, beta: 0.1}
  network:
    name: gru
    hidden: [32]
    activation: relu
    input_centre: 0.3
    input_scale: 5.0
    conv: []
    stride: 1
    memory: 16
  critic:
    network:
      name: gru
      hidden: [32]
      activation: relu
      input_centre: 0.3
      input_scale: 5.0
      conv: []
      stride: 1
      memory: 16
    shared: false
    weight: 1.0
    kind: v
    centralised: false
    sees_actions: false
    target_rate: null
    huber: null
    clip: null
  advantage: {name: alignment, standardise: true, per_seat: false, beta: 2.0, form: discounted,
    decay: 1.0}
  loss_terms: []
  optimizer: {name: adam}
  gamma: 0.9
  gae_lambda: 0.0
  lr: 0.003
  critic_lr: 0.01
  entropy: 0.02
  overshoot: 0.01
  clip: null
  max_grad_norm: 10.0
  epochs: 1
  minibatches: 1
  random_actions: null
  reward_scale: 10.0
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
