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
  horizon: 4
  payoffs:
  - - [-1.0, -1.0]
    - [-3.0, 0.0]
  - - [0.0, -3.0]
    - [-2.0, -2.0]
  wrappers: {}
algo:
  name: meta_shaper
  num_envs: 2
  rollout_steps: 4
  episodes: 2
  co_learner:
    name: on_policy
    reward_transforms: []
    anneal: null
    network: {name: table}
    critic:
      network: {name: table}
      shared: false
      weight: 1.0
      kind: v
      centralised: false
      sees_actions: false
      target_rate: null
      huber: null
      clip: null
    advantage: {name: gae, standardise: true, per_seat: true}
    loss_terms: []
    optimizer: {name: adam}
    gamma: 0.96
    gae_lambda: 0.95
    lr: 1.0
    critic_lr: 1.0
    entropy: 0.02
    overshoot: 0.01
    clip: 0.2
    max_grad_norm: 0.5
    epochs: 1
    minibatches: 1
    random_actions: null
    reward_scale: 1.0
    normalise_rewards: false
    weights: auto
    rival: null
  outer:
    name: es
    co_learners: 2
    optimizer: {name: adam}
    candidates: 2
    sigma: 0.2
    lr: 0.1
  sees: observations
  network:
    name: lasting_gru
    hidden: []
    activation: relu
    input_centre: 0.0
    input_scale: 1.0
    conv: []
    stride: 1
    memory: 8
    slowest: 6.0
  pooling: 0.0
  seat: 0
  evaluation_trials: 2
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
