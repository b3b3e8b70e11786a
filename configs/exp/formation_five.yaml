# @package _global_
# Five agents whose weights carry over to other teams. A curriculum's stage ends at its first success, too soon for that.
defaults: [formation_curriculum, _self_]

curriculum: {num_agents: [3, 5]}
updates: 400
