# @package _global_
# LIO, in seat 0, pays plain PPO to cooperate, and defects itself.
env: {name: ipd, horizon: 5}
algo:
  name: mixed
  learners: [lio, ppo]
  rollout_steps: 5
evaluation:
  evaluators: [self_play]
updates: 200
