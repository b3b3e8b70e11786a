seeds: 3
seed: 1000
updates: 20000
steps: null
log_every: 500
final_rounds: 16
stop: null
group_size: null
devices_per_run: null
memory_limit: null
env:
  name: kuhn
  num_agents: 2
  horizon: 3
  wrappers: {}
algo:
  name: nfsp
  num_envs: 256
  rollout_steps: 4
  opponent: null
  opponent_seats: null
  reward_transforms: []
  anneal: {updates: 20000, lr: 0.1, average_lr: 0.02}
  network:
    name: mlp
    hidden: [32]
    activation: relu
    input_centre: 0.0
    input_scale: 1.0
    conv: []
    stride: 1
  gamma: 1.0
  n_step: 1
  double_q: false
  duelling: false
  huber: null
  epsilon: {start: 0.1, end: 0.02, steps: 10000000.0, decay: linear}
  lr: 0.003
  optimizer: {name: adam}
  max_grad_norm: null
  target_every: 1
  target_rate: 0.01
  capacity: 50000
  batch_size: 256
  warmup: 1000
  gradient_steps: 1
  reward_scale: 1.0
  eta: 0.1
  average_network: null
  average_lr: 0.002
  reservoir_capacity: 1000000
  imitates: greedy_line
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
