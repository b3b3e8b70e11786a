# @package _global_
# Proximal LOLA on the closed form. One update is a whole optimisation, so a few are enough.
algo:
  name: exact
  rule: pola
  lr: 0.3
  spread: 0.1
