"""Jobs on top of saved runs, or made of several runs."""
