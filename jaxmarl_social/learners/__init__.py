"""Learners, built from shared parts: the rollout, advantages, optimisers and replay."""
