# @package _global_
# Proximal policy optimisation, each seat on its own rewards.
algo:
  name: on_policy
