# @package _global_
# One plain policy-gradient step for each rollout, with a learned baseline.
algo:
  name: on_policy
  clip: null
  epochs: 1
  minibatches: 1
  lr: 3e-3
  critic_lr: 1e-2
