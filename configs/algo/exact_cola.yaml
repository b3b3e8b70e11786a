# @package _global_
# Consistent LOLA on a game's closed form. It first fits an update rule that anticipates itself.
algo:
  name: exact
  rule: cola
