# @package _global_
# LOLA on a game's closed form, with both the look-ahead term and the shaping term.
algo:
  name: exact
  rule: lola
