# @package _global_
# Magnetic mirror descent on exact action values. It draws no random numbers, so one seed is enough.
env: {name: kuhn}
algo: {name: tabular_mmd}
seeds: 1
updates: 1000
log_every: 100
