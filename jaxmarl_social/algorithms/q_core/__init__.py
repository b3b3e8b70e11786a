"""What NFSP and the cooperative Q-learner share: action values, exploration, n-step targets and the update."""
