# The other keys and their defaults are described in docs/configuration.md.
defaults:
  - _self_
  - algo: ppo

env:
  name: ipd
seeds: 8
updates: 500
