# @package _global_
# Ascent against the others' next step, without trying to change it.
algo:
  name: exact
  rule: lookahead
