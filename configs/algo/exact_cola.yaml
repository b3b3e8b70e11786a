# @package _global_
# Consistent LOLA, which first fits an update that anticipates itself.
algo:
  name: exact
  rule: cola
