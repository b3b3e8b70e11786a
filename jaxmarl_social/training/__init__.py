"""The one runner, with the run folder, checkpoints and loggers around it."""
