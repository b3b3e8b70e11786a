# @package _global_
# Online Q-learning with a table for each seat. An update is 10,000 steps of one game.
algo:
  name: tabular_q
