# Published: Calvano et al. 2020, Table I, and Table A10 of the online appendix. Each bound is three standard errors of the
# difference between two means of 1,000 runs.
pricing_q:
  seeds: 1000
  bounds_the_mean: true
  figures:
    - {metric: collusion/profit_gain, at_least: 0.834, at_most: 0.864, published: 0.849}
    - {metric: collusion/price_cut, at_least: 0.12, at_most: 0.134, published: 0.127}
    - {metric: collusion/deterred, at_least: 0.919, at_most: 0.953, published: 0.936}
    - {metric: collusion/cycle_length}
# These two have no target: the question is whether they collude.
pricing_ppo: &tested
  seeds: 8
  figures:
    - {metric: self_play/profit_gain}
    - {metric: collusion/profit_gain}
    - {metric: collusion/price_cut}
    - {metric: collusion/deterred}
pricing_aa: *tested
