# @package _global_
# From three agents to ten along a line. With each seat's own advantage, training makes seven agents worse.
defaults: [spread_curriculum, _self_]

env: {name: line}
algo:
  network: {entity_attention: false}
  advantage: {name: team_gae}
