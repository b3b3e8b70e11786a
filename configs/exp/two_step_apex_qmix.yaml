# @package _global_
# QMIX finds the 8 from Ape-X's ladder of mostly greedy actors, too.
defaults: [two_step_qmix, _self_]

algo:
  epsilon: {start: 0.4, end: 0.4}
  ladder: 7
  actor_refresh: 200
  priorities: {alpha: 0.6, beta: 0.4}
