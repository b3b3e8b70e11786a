# @package _global_
# Value decomposition networks. The team's value is the sum of the seats' values.
defaults: [iql, _self_]

algo:
  mixer: vdn
