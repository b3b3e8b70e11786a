# @package _global_
# Selfish PPO in Melting Pot's Coins, on the small map and with the game's tuned defaults.
defaults: [coop_mining_ppo, _self_]

env: {name: melting_pot/coins}
# Two players who take every coin earn nothing, so the skill shows only beside another player.
evaluation:
  evaluators: [self_play, {name: scripted, strategies: [random]}]
updates: 400
log_every: 400
