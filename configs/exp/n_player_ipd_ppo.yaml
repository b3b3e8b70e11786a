# @package _global_
# Three selfish learners all defect, and earn 1 where cooperation would pay 4.
env: {name: n_player_ipd}
algo:
  network: {name: mlp, hidden: []}
  weights: separate
  gamma: 0.0  # each step on its own, so that the one-shot equilibria are the ones to expect
  lr: 0.02
updates: 200
