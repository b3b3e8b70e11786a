# @package _global_
# Plain gradient ascent on the closed form.
algo:
  name: exact
  rule: naive
