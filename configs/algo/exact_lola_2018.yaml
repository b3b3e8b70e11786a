# @package _global_
# LOLA as first published, with the shaping term alone.
algo:
  name: exact
  rule: lola_2018
