# @package _global_
# Learning to Incentivize Others: PPO, with a second network that learns what to pay the other learners.
algo:
  name: lio
