"""What a comparison trains: its options, its games, and for each game and method a cell with its trials."""
