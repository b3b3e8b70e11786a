"""Learners that differentiate the closed form of a game, and so sample nothing."""
