"""What the commands do, as calls for a notebook or a script, and results that show themselves."""
