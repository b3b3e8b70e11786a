# @package _global_
# Exact M-FOS extorts a naive learner.
defaults:
  - override /algo: exact_mfos

env: {name: ipd}
updates: 400
log_every: 50
