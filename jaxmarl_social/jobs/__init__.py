"""The jobs (train, evaluate, tournament, round robin, compare and report), their steps, and the calls around them."""
