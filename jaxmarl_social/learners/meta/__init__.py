"""Meta-shapers, which are trained on whole trials of a co-learner's learning."""
