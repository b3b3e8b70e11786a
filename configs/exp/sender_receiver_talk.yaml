# @package _global_
# A sender and a receiver who want different points on a circle learn to talk. Vary their conflict with env.bias.
env:
  name: sender_receiver
  bias: 30
  wrappers:
    cheap_talk: {symbols: 16}
algo:
  network: {name: mlp, hidden: []}
  rollout_steps: 2
  gamma: 1.0
  gae_lambda: 1.0
  reward_scale: 0.011
  lr: 0.06
  critic_lr: 1e-2
  entropy: 0.32
  clip: null
  epochs: 1
  minibatches: 1
  anneal: {lr: 0.3, entropy: 0.8}
# The entropy bonus stays high to the end, so both players are judged on their likeliest actions.
evaluation: {greedy: true, episodes: 512}
updates: 900
log_every: 300
