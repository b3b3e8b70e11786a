# @package _global_
# Sampled M-FOS: a summary of each episode conditions the policy of the next.
defaults: [shaper, _self_]

algo:
  network: {name: mfos}
