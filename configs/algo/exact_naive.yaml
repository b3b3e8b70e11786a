# @package _global_
# Plain gradient ascent on a game's closed form.
algo:
  name: exact
  rule: naive
