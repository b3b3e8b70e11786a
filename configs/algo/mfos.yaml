# @package _global_
# Sampled M-FOS, a meta-shaper whose summary of each episode conditions its policy in the next.
defaults: [shaper, _self_]

algo:
  network: {name: mfos}
