# @package _global_
# Good Shepherd, a meta-shaper with one fixed policy, which is evolved for what it teaches a co-learner.
defaults: [shaper, _self_]

algo:
  network: {name: table}
  outer: {name: es, candidates: 32, co_learners: 4, sigma: 0.3}
