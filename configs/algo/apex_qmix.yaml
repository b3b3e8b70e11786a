# @package _global_
# QMIX with Ape-X's different exploration rates, lagging actors and prioritised replay.
defaults: [qmix, _self_]

algo:
  epsilon: {start: 0.4, end: 0.4}
  ladder: 7
  actor_refresh: 50
  priorities: {alpha: 0.6, beta: 0.4}
