seeds: 1
seed: 0
updates: 4
steps: null
log_every: 4
final_rounds: 1
stop: null
group_size: null
memory_limit: null
env:
  name: coin_game
  num_agents: 2
  horizon: 5
  size: 3
  coins: 1
  centred: false
  wrappers: {}
algo:
  name: mixed
  num_envs: 4
  rollout_steps: 4
  learners:
  - name: on_policy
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
    advantage: {name: alignment, standardise: true, per_seat: false, beta: 0.6, form: discounted}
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
    rival: null
  - name: q_learning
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
    gamma: 0.96
    n_step: 1
    double_q: true
    duelling: false
    huber: null
    epsilon: {start: 1.0, end: 0.05, steps: 100000.0, decay: linear}
    lr: 0.001
    optimizer: {name: adam}
    max_grad_norm: 10.0
    target_every: 1
    target_rate: 0.01
    capacity: 32
    batch_size: 32
    warmup: 1
    gradient_steps: 1
    reward_scale: 1.0
    mixer: none
    mixer_width: 32
    weights: auto
    sequence_length: null
    priorities: null
    ladder: null
    actor_refresh: null
  seats: null
evaluation:
  episodes: 2
  greedy: false
  env: {}
  evaluators: [self_play]
sweep: null
curriculum: null
seeds_at_once: null
init_from: null
checkpoints: {every: null, max_seconds: 300.0, keep_last: 1, keep_every: null}
wandb: null
tensorboard: false
