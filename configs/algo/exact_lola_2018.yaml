# @package _global_
# LOLA on a game's closed form as it was first published, with the shaping term alone.
algo:
  name: exact
  rule: lola_2018
