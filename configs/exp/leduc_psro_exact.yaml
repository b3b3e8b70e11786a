# @package _global_
# The same in Leduc poker.
defaults: [kuhn_psro_exact, _self_]

env: {name: leduc}
algo: {size: 201}
updates: 200
log_every: 25
