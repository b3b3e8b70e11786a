# @package _global_
# Actors that climb centralised critics, from replay: Gumbel-softmax if actions are discrete, else deterministic.
algo:
  name: maddpg
