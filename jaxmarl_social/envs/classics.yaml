# The classic strategies of the prisoner's dilemma, in the forms that a user may write too. docs/games/strategies.md has their sources.
suspicious_tit_for_tat: {memory_one: [0, 1, 0, 1, 0]}
bully: {memory_one: [0, 0, 1, 0, 1]}
alternator: {memory_one: [1, 0, 0, 1, 1]}
generous_tit_for_tat: {memory_one: [1, 1, 0.3333333, 1, 0.3333333]}
joss: {memory_one: [1, 0.9, 0, 0.9, 0]}
firm_but_fair: {memory_one: [1, 1, 0, 1, 0.6666667]}
extort_2: {zero_determinant: {baseline: 0, slope: 0.5, phi: 0.1111111111}}
generous_2: {zero_determinant: {baseline: 1, slope: 0.5, phi: 0.25}}
equaliser: {zero_determinant: {baseline: 0.5, slope: 0, phi: 0.25}}
tit_for_two_tats:
  start: calm
  states:
    calm: {cooperate: 1, C: calm, D: wary}
    wary: {cooperate: 1, C: calm, D: angry}
    angry: {cooperate: 0, C: calm, D: angry}
two_tits_for_tat:
  start: calm
  states:
    calm: {cooperate: 1, C: calm, D: first}
    first: {cooperate: 0, C: second, D: first}
    second: {cooperate: 0, C: calm, D: first}
soft_grudger:
  start: calm
  states:
    calm: {cooperate: 1, C: calm, D: first}
    first: {cooperate: 0, C: second, D: second}
    second: {cooperate: 0, C: third, D: third}
    third: {cooperate: 0, C: fourth, D: fourth}
    fourth: {cooperate: 0, C: peace, D: peace}
    peace: {cooperate: 1, C: calm, D: calm}
prober:
  start: probe
  states:
    probe: {cooperate: 0, C: watch, D: watch}
    watch: {cooperate: 1, C: hope, D: kind}
    hope: {cooperate: 1, C: exploit, D: harsh}
    exploit: {cooperate: 0, C: exploit, D: exploit}
    kind: {cooperate: 1, C: kind, D: harsh}
    harsh: {cooperate: 0, C: kind, D: harsh}
# It knows its own accident by a D that it did not mean.
contrite_tit_for_tat:
  start: kind
  states:
    kind: {cooperate: 1, C: kind, D: harsh, DC: sorry}
    harsh: {cooperate: 0, C: kind, D: harsh}
    sorry: {cooperate: 1, CC: kind, CD: kind, DC: sorry, DD: sorry_but_harsh}
    sorry_but_harsh: {cooperate: 0, CC: kind, CD: kind, DC: sorry, DD: sorry_but_harsh}
