# Kuhn: OpenSpiel's NFSP after ten million episodes, as a user reported it. Leduc: Heinrich and Silver 2016.
# Battle: the score against random play at which the original program ended.
kuhn_nfsp:
  seeds: 4
  figures:
    - {metric: exploitability, at_most: 0.01, published: "0.0198"}
leduc_nfsp:
  seeds: 8
  figures:
    - {metric: exploitability, at_most: 0.06, published: "0.06"}
battle_nfsp:
  seeds: 8
  figures:
    - {metric: exploitability, at_most: 0.1}
    - {metric: best_response_score, at_most: 0.6}
    - {metric: vs_random/score, published: "0.45"}
    - {metric: vs_random/win_rate}
