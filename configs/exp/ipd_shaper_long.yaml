# @package _global_
# Shaper in trials as long as pax's, of 100 episodes of 100 steps.
defaults: [ipd_shaper, _self_]

env: {horizon: 100}
algo:
  episodes: 100
  network: {slowest: 7.0}
  outer: {name: es, candidates: 128, co_learners: 1, sigma: 0.15}
updates: 400
log_every: 100
