# @package _global_
# Of three selfish learners, two hunt and the third rides free.
defaults: [n_player_ipd_ppo, _self_]

env: {name: n_player_stag_hunt}
