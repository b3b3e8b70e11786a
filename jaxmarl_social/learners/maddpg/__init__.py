"""MADDPG, and the relaxed actions through which its critics train its actors."""
