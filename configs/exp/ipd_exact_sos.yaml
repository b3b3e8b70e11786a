# @package _global_
# Two exact SOS learners find tit-for-tat.
defaults:
  - override /algo: exact_sos

env: {name: ipd, horizon: 100}  # of the sampled episodes behind self_play/
updates: 200
