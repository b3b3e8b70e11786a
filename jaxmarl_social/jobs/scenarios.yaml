# The built-in scenarios of any game with `always_cooperate` and `always_defect`. Raise a version to change one.
two_seats:
  cooperator: {version: 1, background: always_cooperate}
  defector: {version: 1, background: always_defect}
  # Each of the rest is for the games that have all of its players.
  reciprocator: {version: 1, background: tit_for_tat}
  grudger: {version: 1, background: grim}
  forgivers: {version: 1, background: [generous_tit_for_tat, tit_for_two_tats, gradual]}
  testers: {version: 1, background: [prober, joss, suspicious_tit_for_tat]}
more_seats:
  visit_cooperators: {version: 1, background: always_cooperate, focal: visitor}
  host_defectors: {version: 1, background: always_defect, focal: resident}
  visit_reciprocators: {version: 1, background: tit_for_tat, focal: visitor}
  universalisation: {version: 1, focal: all}
# Of these runs, a game meets those that were trained on it.
pretrained:
  shapers:
    version: 2
    background:
      [ipd_aa, coin_aa, coin_loqa, coin_aa_absolute, coin_loqa_absolute, negotiation_aa, harvest_aa, harvest_full_aa]
  selfish_learners: {version: 2, background: [coin_ppo, negotiation_ppo, harvest_ppo, harvest_full]}
  team_players: {version: 2, background: [harvest_full_summed, cleanup_full_summed]}
