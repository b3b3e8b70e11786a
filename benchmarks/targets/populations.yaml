# The tabular runs draw no random numbers. Their bounds are an independent program's values, give or take 1e-4.
kuhn_mmd_tabular:
  seeds: 1
  figures:
    - {metric: exploitability, at_least: 0.003563, at_most: 0.003763}
leduc_mmd_tabular:
  seeds: 1
  figures:
    - {metric: exploitability, at_least: 0.06676, at_most: 0.06696}
kuhn_psro_exact:
  seeds: 1
  figures:
    - {metric: exploitability, at_most: 1.0e-6}
leduc_psro_exact:
  seeds: 1
  figures:
    - {metric: exploitability, at_most: 0.1}
kuhn_psro:
  seeds: 8
  figures:
    - {metric: exploitability, at_most: 0.03}
kuhn_mmd:
  seeds: 8
  figures:
    - {metric: exploitability, at_most: 0.01}
leduc_mmd:
  seeds: 4
  figures:
    - {metric: exploitability, at_most: 0.1}
