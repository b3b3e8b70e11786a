# @package _global_
# Calvano et al. 2020: two Q-learners keep prices high, and punish a firm that undercuts.
defaults:
  - override /algo: tabular_q

env: {name: pricing}
algo: {lr: 0.15, exploration_decay: 4e-6}
# Each run freezes when it converges, and the job ends when all have, or after the paper's billion periods.
stop: {metric: converged, at_least: 1}
updates: 100_000
log_every: 50
evaluation:
  episodes: 8
  evaluators: [self_play, collusion]
final_rounds: 4
