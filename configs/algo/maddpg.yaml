# @package _global_
# MADDPG, whose actors climb centralised critics. Both learn from replayed steps.
algo:
  name: maddpg
