seeds: 3
seed: 1000
updates: 5000
steps: null
log_every: 250
final_rounds: 16
stop: null
group_size: null
devices_per_run: null
memory_limit: null
env:
  name: coin_game
  num_agents: 2
  horizon: 16
  size: 3
  coins: 1
  centred: false
  wrappers: {}
algo:
  name: on_policy
  num_envs: 128
  rollout_steps: 16
  opponent: null
  opponent_seats: null
  pool: {size: 400, every: 10, groups: 8, share: 1.0, teams: 1}
  reward_transforms: []
  anneal: {updates: 5000, lr: 0.05, entropy: 0.1, beta: 1.0}
  network:
    name: gru
    hidden: [64]
    activation: relu
    input_centre: 0.0
    input_scale: 1.0
    conv: []
    stride: 1
    memory: 32
  critic:
    network:
      name: gru
      hidden: [64]
      activation: relu
      input_centre: 0.0
      input_scale: 1.0
      conv: []
      stride: 1
      memory: 32
    shared: false
    weight: 1.0
    kind: q
    centralised: false
    sees_actions: false
    target_rate: 0.04
    huber: 1.0
    clip: null
  advantage: {name: loqa, standardise: false, per_seat: false, beta: 1.35, decay: 0.9,
    opponent_lambda: 0.7, temperature: 1.0}
  loss_terms: []
  optimizer: {name: adam}
  gamma: 0.9
  gae_lambda: 0.0
  lr: 0.003
  critic_lr: 0.01
  entropy: 0.1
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
