# @package _global_
# Selfish PPO on Melting Pot's map, with its seven players and view. It trains on short episodes, and is judged on whole ones.
defaults: [harvest_ppo, _self_]

env: {map: full, num_agents: 7, ahead: 9, behind: 1, side: 5, wrappers: {overview: true}}
algo:
  num_envs: 32
  # A patch pays back over hundreds of steps. The critic sees the patches, so a short trace is enough to credit them.
  gamma: 0.997
  gae_lambda: 0.8
  reward_scale: 0.2
  entropy: 0.01
evaluation:
  env: {horizon: 1000}
  episodes: 8
  evaluators: [self_play]
updates: 500
log_every: 100
