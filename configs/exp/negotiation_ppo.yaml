# @package _global_
# The control for negotiation_aa: naive learners claim everything.
defaults: [negotiation_aa, _self_]

algo:
  advantage: gae
  anneal: {advantage: null}
  clip: 0.2
  epochs: 2
updates: 600
