# @package _global_
# Shaper, a meta-shaper with a GRU whose memory lasts through a trial, trained by evolution strategies.
# Its co-learner is the tabular PPO of pax.
algo:
  name: meta_shaper
  network: {name: lasting_gru}
  episodes: 20
  co_learner:
    name: on_policy
    network: {name: table}
    advantage: {name: gae, per_seat: true}
    lr: 1.0
    critic_lr: 1.0
    epochs: 8
    minibatches: 1
    entropy: 0.02
    max_grad_norm: 0.5
