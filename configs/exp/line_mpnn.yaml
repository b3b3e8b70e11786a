# @package _global_
# Three agents space themselves along a line.
defaults: [formation_mpnn, _self_]

env: {name: line}
updates: 1500
log_every: 100
