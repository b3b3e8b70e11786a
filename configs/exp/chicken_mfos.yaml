# @package _global_
# In one-shot Chicken with a crash of -100, exact M-FOS never swerves, and so teaches a naive learner to.
defaults: [ipd_mfos, _self_]

env: {name: chicken, payoffs: [[0, -1], [1, -100]], horizon: 1}
algo:
  co_learner: {gamma: 0.0}
updates: 200
