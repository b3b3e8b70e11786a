# @package _global_
# Advantage Alignment where a round pays only if the pool covers both claims. This game is no dilemma.
defaults: [negotiation_aa, _self_]

env: {name: negotiation_strict}
algo:
  reward_scale: 0.3
