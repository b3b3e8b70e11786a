# @package _global_
# Proximal LOLA on a game's closed form. Each update is a whole optimisation, so a few updates are enough.
algo:
  name: exact
  rule: pola
  lr: 0.3
  spread: 0.1
