# @package _global_
# Seven players who learn from their summed rewards keep the patches of the full Harvest alive.
defaults: [harvest_full, _self_]

env:
  wrappers: {summed_rewards: true}
algo: {advantage: team_gae, reward_scale: 0.03}
