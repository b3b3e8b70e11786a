# @package _global_
# Proximal Advantage Alignment in Melting Pot's Coins, on the small map. Its players leave most of each other's coins.
defaults: [coins_ppo, _self_]

algo:
  # A coin grows every 30 steps, so a theft must be remembered for hundreds.
  network: {name: recall, conv: [8], stride: 2, hidden: [32], fading: 0.995}
  advantage: {name: alignment, form: discounted, beta: 0.035}
  pool: {size: 50, every: 20, groups: 4, share: 0.5}
  num_envs: 64
  gamma: 0.995
  # A longer trace or a larger beta gives players who cooperate even with a defector.
  gae_lambda: 0.6
  minibatches: 4
evaluation:
  evaluators: [self_play, scripted]
seeds: 3
updates: 1400
log_every: 700
