# @package _global_
# Seven players who learn from their summed rewards keep the river of the full Clean Up clean.
defaults: [cleanup_full, _self_]

env:
  wrappers: {summed_rewards: true}
algo: {advantage: team_gae, reward_scale: 0.01}
