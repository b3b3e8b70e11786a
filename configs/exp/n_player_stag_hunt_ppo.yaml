# @package _global_
# Three selfish learners settle on the worse equilibrium, in which nobody hunts.
defaults: [n_player_ipd_ppo, _self_]

env: {name: n_player_stag_hunt}
