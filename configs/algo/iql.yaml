# @package _global_
# Independent Q-learning. Each seat learns its team's reward, and treats the other seats as part of the game.
algo:
  name: q_learning
  mixer: none
updates: 2000
log_every: 100
