# @package _global_
# Good Shepherd: one fixed policy, which evolution strategies choose for what it teaches a co-learner.
defaults: [shaper, _self_]

algo:
  network: {name: table}
  outer: {name: es, candidates: 32, co_learners: 4, sigma: 0.3}
