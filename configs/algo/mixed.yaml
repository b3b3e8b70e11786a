# @package _global_
# Different learners in one game, one for each team: 'algo.learners=[aa,iql]'.
algo:
  name: mixed
  learners: [on_policy, q_learning]
