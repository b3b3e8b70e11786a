# @package _global_
# COALA-PG, a meta-shaper whose policy gradient allows for a co-learner that learns from a batch of games.
algo:
  name: meta_shaper
  network: {name: lasting_gru}
  episodes: 10
  num_envs: 16
  outer: {name: ppo}
  co_learner:  # one plain step of REINFORCE for each episode
    name: on_policy
    network: {name: table}
    advantage: reinforce
    optimizer: sgd
    lr: 5.0  # on the mean over steps, which is 0.5 on the return of ten
    critic_lr: 0.0
    gamma: 1.0
    clip: null
    epochs: 1
    minibatches: 1
    entropy: 0.0
    max_grad_norm: null
