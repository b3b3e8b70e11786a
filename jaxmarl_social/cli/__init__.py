"""What the commands share: reading their arguments, setting up JAX and talking to the terminal."""
