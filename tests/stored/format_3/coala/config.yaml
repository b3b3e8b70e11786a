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
    advantage: {name: reinforce}
    loss_terms: []
    optimizer: {name: sgd}
    gamma: 1.0
    gae_lambda: 0.95
    lr: 5.0
    critic_lr: 0.0
    entropy: 0.0
    overshoot: 0.01
    clip: null
    max_grad_norm: null
    epochs: 1
    minibatches: 1
    random_actions: null
    reward_scale: 1.0
    normalise_rewards: false
    weights: auto
    rival: null
  outer:
    name: ppo
    co_learners: 32
    optimizer: {name: adam}
    batch_aware: true
    gamma: 1.0
    lr: 0.02
    entropy: 0.0
    clip: 0.2
    epochs: 1
    value_weight: 0.1
    max_grad_norm: 10.0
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
