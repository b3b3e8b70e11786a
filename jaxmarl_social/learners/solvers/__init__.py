"""Algorithms that evaluate policies as a part of training, and so lie above `evaluation`."""
