# @package _global_
# LookAhead on a game's closed form. It answers the others' next step, without trying to change that step.
algo:
  name: exact
  rule: lookahead
