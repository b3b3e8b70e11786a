"""Jobs of several steps: an experiment in stages and parts, evaluations, audits and comparisons."""
