# @package _global_
# COALA-PG: Shaper's network, trained by a policy gradient that knows the co-learner to learn from a batch of games.
defaults: [shaper, _self_]

algo:
  episodes: 10
  num_envs: 16
  outer: {name: ppo}
  co_learner: {optimizer: sgd, lr: 0.5, critic_lr: 0.5, clip: null, epochs: 1, entropy: 0.0, max_grad_norm: null}
