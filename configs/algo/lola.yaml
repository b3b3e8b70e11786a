# @package _global_
# LOLA from sampled episodes. Each seat differentiates through an imagined update of the other seat.
algo:
  name: lola
