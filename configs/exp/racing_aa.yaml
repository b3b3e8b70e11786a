# @package _global_
# Proximal Advantage Alignment in the race. It differs from racing_ppo only in its advantage.
defaults: [racing_ppo, _self_]

algo:
  advantage: {name: alignment, form: average, beta: 0.3}
