# @package _global_
# PPO learns to lap the circuit, past the block and the other car. Cars that leave the track retire only in training.
env: {name: racing, horizon: 300, retire_off_track: true}
algo:
  network: {name: mlp, hidden: [64, 64], activation: tanh}
  num_envs: 64
  rollout_steps: 32
  gamma: 0.99
  reward_scale: 0.3
  gae_lambda: 0.9
  lr: 1e-3
  critic_lr: 2e-3
  entropy: 0
  epochs: 2
  minibatches: 4
  anneal: {lr: 0.05}
evaluation:
  env: {retire_off_track: false}
  episodes: 32
seeds: 4
updates: 2000
log_every: 100
