# @package _global_
# Three agents space themselves along a line.
defaults: [formation_mpnn, _self_]

env: {name: line}
updates: 2000
log_every: 200
