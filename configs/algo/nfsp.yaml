# @package _global_
# Neural Fictitious Self-Play. The saved agent is the average policy.
algo:
  name: nfsp
updates: 5000
log_every: 250
