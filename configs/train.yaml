# The manual's reference describes the other keys, under Jobs.
env:
  name: ipd
seeds: 8
updates: 500
