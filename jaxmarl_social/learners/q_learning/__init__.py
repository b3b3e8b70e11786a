"""Q-learning and NFSP, and what they share: action values, exploration, n-step targets and the gradient step."""
