"""What learners are made of: the rollout, opponents, hooks, the optimiser and replay."""
