# @package _global_
# JaxMARL's Overcooked, through the adapter. PPO also learns from the shaped reward, but only deliveries are reported.
env: {name: jaxmarl, id: overcooked, options: {layout: cramped_room}, shaping: {shaped_reward: 1.0}}
algo:
  network: {name: mlp, hidden: [64, 64]}
  weights: shared
  num_envs: 32
  rollout_steps: 100
  gamma: 0.99
  gae_lambda: 0.9
  reward_scale: 0.1
  lr: 1e-3
  critic_lr: 1e-3
  entropy: 0.01
  epochs: 2
  minibatches: 4
  anneal: {lr: 0.1, entropy: 0.3}
evaluation: {episodes: 16}
seeds: 4
updates: 300
log_every: 50
