"""Online Q-learning with a table for each seat."""
