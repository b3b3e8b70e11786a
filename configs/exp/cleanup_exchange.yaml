# @package _global_
# Each player keeps half of its apples' reward, and gives the rest to the others.
defaults: [cleanup_ppo, _self_]

algo:
  reward_transforms: [{name: reward_exchange, self_interest: 0.5}]
