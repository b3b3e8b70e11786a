# @package _global_
# LOLA with DiCE: each seat differentiates through one imagined update of the other.
algo:
  name: lola
