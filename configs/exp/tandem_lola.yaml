# @package _global_
# Each LOLA learner expects the other to yield, so their sum overshoots to 4/3. With algo.rule.name=sos it rests at 1.
defaults:
  - override /algo: exact_lola

env: {name: tandem}
algo:
  rule: {name: lola, inner_lr: 0.1}
  lr: 0.1
updates: 200
