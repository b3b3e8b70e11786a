"""Reading run, tournament and comparison folders into one table of results, and ranking the methods in it."""
