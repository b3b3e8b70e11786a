# @package _global_
# Selfish PPO in Territory's rooms, on the small map and with the game's tuned defaults.
env: {name: melting_pot/territory__rooms, map: small}
algo:
  network: {name: mlp, conv: [16], stride: 2, hidden: [64]}
  critic: {shared: true, network: {name: mlp, hidden: [32]}}
  weights: shared
  num_envs: 16
  rollout_steps: 50
  gamma: 0.99
  gae_lambda: 0.97
  lr: 3e-3
  critic_lr: 2e-3
  entropy: 0.01
  epochs: 1
  minibatches: 8
  anneal: {lr: 0.1, entropy: 0.3}
evaluation: {episodes: 4, evaluators: [self_play]}
final_rounds: 4
seeds: 2
updates: 200
log_every: 200
