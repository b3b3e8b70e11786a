# The other keys and their defaults are described in docs/guides/configuration.md.
env:
  name: ipd
seeds: 8
updates: 500
