games: [tandem, cournot, fishery, pricing]
entries:
  # Payoffs are steep here, and the steps of the matrix games would diverge.
  - learners: [exact_naive]
    games: [tandem, cournot]
    algo: {lr: 0.1}
    updates: 200
  - learners: [exact_lookahead, exact_lola, exact_lola_2018, exact_sos]
    games: [tandem, cournot]
    algo: {lr: 0.1, rule: {inner_lr: 0.1}}
    updates: 200
