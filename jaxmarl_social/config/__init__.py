"""From a request to a complete config: arguments, files, method names and tuned defaults. It loads no JAX."""
