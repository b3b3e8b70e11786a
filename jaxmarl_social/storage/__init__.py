"""Everything on disk: run and tournament folders, checkpoints, saved agents and loggers."""
