"""The compare command: reading its games and methods, planning, and carrying the plan out."""
