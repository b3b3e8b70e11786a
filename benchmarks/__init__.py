"""Reproductions and speed measurements. Run them from the root of the clone, as python -m benchmarks.NAME."""
