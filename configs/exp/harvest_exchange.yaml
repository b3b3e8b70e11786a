# @package _global_
# Each harvester keeps 40% of its apples' reward, and gives the rest to the others.
defaults: [harvest_ppo, _self_]

algo:
  reward_transforms: [{name: reward_exchange, self_interest: 0.4}]
