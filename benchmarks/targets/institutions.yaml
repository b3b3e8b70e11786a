# No published figure is given, as the papers' own were not at hand. Each control is the same learner without the mechanism.
contribution_unpunished:
  experiment: contribution_punishment
  overrides: [env.wrappers.punishment=false]
  seeds: 8
  figures:
    - {metric: self_play/cooperation_0}
    - {metric: self_play/reward}
contribution_punishment:
  seeds: 8
  figures:
    - {metric: self_play/cooperation_0, at_least: 0.5}  # contribution_unpunished's is 0, so the bar is random play's
    - {metric: self_play/reward}
    - {metric: self_play/created_reward}
ipd_contract:
  seeds: 8
  figures:
    - {metric: self_play/reward, at_least: -1.15}
    - {metric: self_play/contract_share}
ipd_mediator:
  seeds: 8
  figures:
    - {metric: self_play/reward, at_least: -1.3}
contribution_unmediated:
  experiment: contribution_mediator
  overrides: [env.wrappers.mediator=false]
  seeds: 8
  figures:
    - {metric: self_play/reward}
contribution_mediator_unconstrained:
  experiment: contribution_mediator
  overrides: [env.wrappers.mediator.constrained=false]
  seeds: 8
  figures:
    - {metric: self_play/reward, at_least: 0.6, at_most: 0.73}  # Two commit and the third rides free, which pays 2/3.
contribution_mediator:
  seeds: 8
  figures:
    - {metric: self_play/reward, at_least: 0.85}
    - {metric: self_play/commitment}
cleanup_contract:
  seeds: 8
  figures:
    - {metric: self_play/return, at_least: 14.3}  # twice cleanup_ppo's
    - {metric: self_play/contract_share}
    - {metric: self_play/transfers}
