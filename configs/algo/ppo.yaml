# @package _global_
# Proximal policy optimisation, in which each seat learns from its own rewards.
algo:
  name: on_policy
