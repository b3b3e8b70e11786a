# @package _global_
# PSRO with exact responses and Nash mixtures, which is the double oracle algorithm. It draws no random numbers.
env: {name: kuhn}
algo: {name: psro, oracle: null}
seeds: 1
updates: 20
log_every: 5
