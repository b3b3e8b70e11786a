# Each game has its real map and rates, and a crowded map on which events often fall in the same step.
externality_mushrooms__dense-default:
  {steps: 500, seek: (Full|Half|Zero)Internality.*, weights: {fire_zap: 0.1}, focus: 0.8}
externality_mushrooms__dense-crowded:
  steps: 900
  map: |
    _________
    !R G  B |
    !  O   G|
    ! B   R |
    !G  B   |
    !  R  O |
    !B   G  |
    _________
  seek: .*Internality.*
  weights: {fire_zap: 0.15}
  focus: 0.8
externality_mushrooms__dense-brawl:
  steps: 900
  map: |
    ______
    !    |
    ! O  |
    !    |
    ______
  weights: {fire_zap: 3}
territory__open-default:
  {steps: 400, seek: UnclaimedResourceSprite, weights: {fire_zap: 0.5, fire_claim: 2}, focus: 0.3}
territory__rooms-default: {steps: 500, weights: {fire_zap: 2, forward: 2}}
territory__rooms-crowded:
  steps: 300
  map: |
    PRRPRRP
    RRRRRRR
    RPRRPWR
    RRPRRRP
    RRWRRRR
    RPRRPRR
  changes: {Resource.rewardRate: 0.5, Resource.rewardDelay: 6}
  options: {pay_prob: 0.5, pay_delay: 6}
  weights: {fire_zap: 0.3, fire_claim: 3, turn_left: 2}
allelopathic_harvest__open-default: {steps: 300, seek: RipeBerry.*, focus: 0.3}
allelopathic_harvest__open-crowded:
  steps: 700
  roles: [player_who_likes_red, player_who_likes_green, player_who_likes_blue, default, default, default]
  map: |
    1P23P1
    P312W2
    21P3P3
    3W21P1
    P123P2
  changes: {Regrowth.baseRate: 0.01}
  options: {ripening: 0.01}
  weights: {fire_zap: 0.4}
