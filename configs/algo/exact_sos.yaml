# @package _global_
# Stable opponent shaping on a game's closed form.
algo:
  name: exact
  rule: sos
