# @package _global_
# Four players who may pay 1 to take 3 from a free rider go on contributing to a pot that returns 0.4 to each.
env: {name: contribution, num_agents: 4, factor: 1.6, wrappers: {punishment: {cost: 1, fine: 3}}}
algo:
  network: {name: mlp, hidden: [16]}
  num_envs: 32
  gamma: 0.9
  gae_lambda: 0.8
  lr: 3e-3
  epochs: 1
  entropy: 0.5  # To punish costs the punisher, so only this bonus keeps the players doing it.
updates: 800
