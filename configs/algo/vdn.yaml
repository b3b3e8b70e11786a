# @package _global_
# Value decomposition: the seats' utilities add up to one joint value.
defaults: [iql, _self_]

algo:
  mixer: vdn
