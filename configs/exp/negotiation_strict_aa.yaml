# @package _global_
# Advantage Alignment where a round pays only if the pool covers both claims. This game is no dilemma.
defaults: [negotiation_aa, _self_]

env: {name: negotiation_strict}
algo:
  advantage: {beta: 0.3}
  reward_scale: 0.3
  gae_lambda: 0.5
  lr: 1e-2
  entropy: 0.1
  anneal: {entropy: 0.1}
