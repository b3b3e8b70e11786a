"""The parts of the adapter that plays JaxMARL's environments as our games."""
