# @package _global_
# Selfish PPO on Melting Pot's map, with its seven players and view. It trains on short episodes, and is judged on whole ones.
defaults: [harvest_ppo, _self_]

env: {map: full, num_agents: 7, ahead: 9, behind: 1, side: 5}
algo: {num_envs: 32}
evaluation:
  env: {horizon: 1000}
  episodes: 8
  evaluators: [self_play]
updates: 1000
log_every: 200
