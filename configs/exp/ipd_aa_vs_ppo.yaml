# @package _global_
# A shaper in seat 0 against a naive learner in seat 1.
env: {name: ipd, horizon: 16}
algo:
  name: mixed
  learners:
    # The learner defects at first. Only a strong shaping term rewards its rare cooperation, and entropy keeps that answer open.
    - name: aa
      network: {name: mlp, hidden: [16]}
      advantage: {beta: 10}
      gamma: 0.9
      entropy: 2.5
      lr: 6e-3
      critic_lr: 2.6e-2
      random_actions: 0.02
    - name: pg
      network: {name: mlp, hidden: [16]}
      gamma: 0.9
      gae_lambda: 0
      entropy: 0.35
      random_actions: 0.1
updates: 800
