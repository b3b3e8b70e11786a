# @package _global_
# A shaper in seat 0 against a naive learner in seat 1.
defaults: [ipd_aa, _self_]

algo:
  rival: {advantage: gae}
