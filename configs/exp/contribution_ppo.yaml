# @package _global_
# Three selfish learners contribute nothing.
defaults: [n_player_ipd_ppo, _self_]

env: {name: contribution, num_agents: 3}
