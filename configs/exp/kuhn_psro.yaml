# @package _global_
# PSRO, with PPO as its oracle.
env: {name: kuhn}
algo:
  name: psro
  num_envs: 256
  rollout_steps: 12
  oracle_updates: 60
  oracle:
    name: on_policy
    network: {name: mlp, hidden: [32]}
    gamma: 1.0
    lr: 0.01
    critic_lr: 0.01
    entropy: 0.1
    epochs: 1
seeds: 4
updates: 30
log_every: 5
