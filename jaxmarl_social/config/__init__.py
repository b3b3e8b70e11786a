"""From a request to a complete config."""
