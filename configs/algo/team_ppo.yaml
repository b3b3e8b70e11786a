# @package _global_
# PPO with a message-passing network for each team, at the settings of Agarwal, Kumar and Sycara 2019.
algo:
  name: on_policy
  network: {name: mpnn, width: 128}
  critic: {shared: true, network: {name: mlp, hidden: [128]}, weight: 0.5, clip: 0.2}
  advantage: {name: gae, per_seat: true}
  weights: team
  normalise_rewards: true
  num_envs: 32
  rollout_steps: 128
  epochs: 4
  minibatches: 32
  gamma: 0.99
  gae_lambda: 0.95
  lr: 1e-4
  critic_lr: 1e-4
  max_grad_norm: 0.5
