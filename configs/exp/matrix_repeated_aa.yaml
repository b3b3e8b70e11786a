# @package _global_
# Proximal Advantage Alignment collects the cooperative resource in the repeated Prisoner's Dilemma in the Matrix.
defaults: [matrix_repeated_ppo, _self_]

algo:
  # The partner's inventory is shown for one step of an interaction, and must be remembered until the next.
  network: {name: recall, hidden: [48, 48], fading: 0.998, activation: leaky_relu}
  # A critic that sees both inventories knows at once what a resource is worth to the partner.
  critic: {centralised: true}
  advantage: {name: alignment, form: discounted, beta: 0.2, decay: 0.997}
  pool: {size: 50, every: 40, groups: 4, share: 0.75}
  gamma: 0.996
  gae_lambda: 0.4
  entropy: 0.03
  minibatches: 4
evaluation: {episodes: 16}
seeds: 3
updates: 3000
log_every: 500
