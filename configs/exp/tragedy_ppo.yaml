# @package _global_
# Three selfish learners exhaust the commons.
defaults: [n_player_ipd_ppo, _self_]

env: {name: tragedy}
