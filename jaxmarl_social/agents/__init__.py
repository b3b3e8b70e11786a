"""What acts: networks, policies and the agent that joins a policy to its parameters."""
