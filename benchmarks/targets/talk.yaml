# The published losses, in degrees, are those of the best runs with discrete messages in the notebook of
# mnoukhov/emergent-compete (Noukhovitch et al. 2021). They were read off a plot, to within 3.
talk_bias_0:
  experiment: sender_receiver_talk
  overrides: [env.bias=0]
  seeds: 8
  figures:
    - {metric: self_play/summed_loss, at_most: 28, published: 28}
    - {metric: self_play/sender_loss}
talk_bias_30:
  experiment: sender_receiver_talk
  overrides: [env.bias=30]
  seeds: 8
  figures:
    - {metric: self_play/summed_loss, at_most: 62, published: 62}
    - {metric: self_play/sender_loss}
talk_bias_60:
  experiment: sender_receiver_talk
  overrides: [env.bias=60]
  seeds: 8
  figures:
    - {metric: self_play/summed_loss, at_most: 105, published: 105}
    - {metric: self_play/sender_loss}
talk_bias_90:
  experiment: sender_receiver_talk
  overrides: [env.bias=90]
  seeds: 8
  figures:
    - {metric: self_play/summed_loss, at_most: 128, published: 128}
    - {metric: self_play/sender_loss}
talk_bias_120:
  experiment: sender_receiver_talk
  overrides: [env.bias=120]
  seeds: 8
  figures:
    - {metric: self_play/summed_loss, at_most: 168, published: 168}
    - {metric: self_play/sender_loss}
talk_bias_150:
  experiment: sender_receiver_talk
  overrides: [env.bias=150]
  seeds: 8
  figures:
    - {metric: self_play/summed_loss, at_most: 179, published: 179}
    - {metric: self_play/sender_loss}
