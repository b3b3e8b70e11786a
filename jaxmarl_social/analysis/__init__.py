"""Game theory on tables of payoffs. It works on the host in float64, and loads no JAX."""
