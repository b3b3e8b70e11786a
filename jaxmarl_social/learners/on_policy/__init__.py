"""The one on-policy learner."""
