"""Records the real Melting Pot, for the replays in `tests/reference/`."""
