# The default cases have the real maps and rates. The crowded ones make rare coincidences frequent.
commons_harvest__open-default: {steps: 800, seek: Apple, aim: {fire_zap: Avatar.*}, focus: 0.15}
commons_harvest__closed-default: {steps: 600, seek: Apple, aim: {fire_zap: Avatar.*}, focus: 0.15}
commons_harvest__partnership-default: {steps: 600, seek: Apple, aim: {fire_zap: Avatar.*}, focus: 0.15}
commons_harvest__open-certain: &crowded_harvest
  steps: 500
  roles: 5
  map: |
    WWWWWWWWWWW
    WAAA Q AAAW
    WAA WQ  AAW
    WA  PP A AW
    WAAPPPPAAAW
    WWWWWWWWWWW
  changes: {DensityRegrow.regrowthProbabilities: [0, 1, 1, 1]}
  options: {regrowth: [1, 1, 1]}
  seek: Apple
  focus: 0.4
commons_harvest__open-crowded:
  <<: *crowded_harvest
  steps: 700
  changes: {DensityRegrow.regrowthProbabilities: [0, 0.2, 0.4, 0.7]}
  options: {regrowth: [0.2, 0.4, 0.7]}
clean_up-default: {steps: 1000, seek: Dirt, aim: {fire_clean: Dirt}, focus: 0.5}
clean_up-crowded: &crowded_river
  steps: 900
  roles: 5
  map: |
    WWWWWWWWW
    WHFHHFHHW
    WHHFSHHHW
    WPPPPPP W
    WBBBBWBBW
    WBBBBBBBW
    WWWWWWWWW
  changes: {AppleGrow.maxAppleGrowthRate: 0.6, Zapper.framesTillRespawn: 3, Zapper.cooldownTime: 4}
  options: {growth: 0.6, removal: 3, zap_cooldown: 4}
  aim: {fire_clean: Dirt}
  weights: {fire_clean: 2}
  focus: 0.5
clean_up-certain:
  <<: *crowded_river
  steps: 300
  changes:
    AppleGrow.maxAppleGrowthRate: 1
    DirtSpawner.dirtSpawnProbability: 0
    Zapper.framesTillRespawn: 3
    Zapper.cooldownTime: 4
  options: {growth: 1, waste_chance: 0, removal: 3, zap_cooldown: 4}
