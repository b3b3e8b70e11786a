# @package _global_
# Stable opponent shaping, on the closed form.
algo:
  name: exact
  rule: sos
