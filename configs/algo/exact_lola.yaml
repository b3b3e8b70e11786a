# @package _global_
# LOLA on the closed form, with the terms that look ahead and that shape.
algo:
  name: exact
  rule: lola
