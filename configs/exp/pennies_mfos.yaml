# @package _global_
# In iterated matching pennies, exact M-FOS stays a step ahead of a naive learner.
defaults: [ipd_mfos, _self_]

env: {name: matching_pennies}
