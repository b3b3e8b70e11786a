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
  horizon: 100
  payoffs:
  - - [-1.0, -1.0]
    - [-3.0, 0.0]
  - - [0.0, -3.0]
    - [-2.0, -2.0]
  wrappers: {}
algo:
  name: exact
  num_envs: 1
  rollout_steps: 16
  opponent: null
  opponent_seats: null
  reward_transforms: []
  anneal: null
  rule: {name: lola, inner_lr: 1.0}
  lr: 1.0
  gamma: 0.96
  spread: 1.0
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
