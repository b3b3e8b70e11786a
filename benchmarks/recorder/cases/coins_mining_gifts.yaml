coins-default: {steps: 600, seek: coin_.*, focus: 0.3}
coins-crowded:
  steps: 300
  map: "WWWWWW\nWCC_CW\nWCWCCW\nW_CCCW\nWWWWWW"
  changes: {ChoiceCoinRegrow.regrowRate: 0.15}
  options: {growth: 0.15}
coop_mining-default: {steps: 400, seek: gold.*|ironRaw, aim: {mine: gold.*|ironRaw}, focus: 0.7}
coop_mining-crowded:
  steps: 500
  roles: 6
  map: "WWWWWWW\nWPOOOPW\nWPOWOPW\nWPOOOPW\nWWWWWWW"
  changes: {FixedRateRegrow.liveRates: [0.1, 0.3]}
  options: {iron_growth: 0.1, gold_growth: 0.3}
  weights: {mine: 4}
  aim: {mine: gold.*|ironRaw}
  focus: 0.4
gift_refinements-default: {steps: 300, seek: coin, aim: {refine_and_gift: avatarSprite.*}, weights: {consume_tokens: 0.2}}
gift_refinements-crowded:
  steps: 500
  roles: 5
  map: "WWWWWWWWW\nWPTTTTTPW\nWPTWTTPPW\nWWWWWWWWW"
  changes: {FixedRateRegrow.regrowRate: 0.15}
  options: {growth: 0.15}
  weights: {refine_and_gift: 3, consume_tokens: 0.3}
