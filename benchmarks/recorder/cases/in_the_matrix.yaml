prisoners_dilemma_in_the_matrix__repeated-default: &default {steps: 600, seek: resource.*|Ready, aim: {interact: Ready}, focus: 0.6}
prisoners_dilemma_in_the_matrix__arena-default: {<<: *default, steps: 300}
stag_hunt_in_the_matrix__repeated-default: *default
stag_hunt_in_the_matrix__arena-default: {<<: *default, steps: 300}
chicken_in_the_matrix__repeated-default: *default
chicken_in_the_matrix__arena-default: {<<: *default, steps: 300}
prisoners_dilemma_in_the_matrix__repeated-crowded:
  steps: 800
  map: "WWWWWWW\nWn1a2nW\nW 2W1 W\nWna a W\nWWWWWWW"
  changes: {Resource.regenerationRate: 0.3}
  options: {regrowth: 0.3}
  weights: {interact: 3}
prisoners_dilemma_in_the_matrix__arena-crowded:
  steps: 600
  map: "WWWWWWWWW\nWPP1a2PPW\nW12a2a12W\nWaa1W2aaW\nWPP2a1PPW\nWWWWWWWWW"
  changes: {Resource.regenerationRate: 0.5, GameInteractionZapper.framesTillRespawn: 3}
  options: {regrowth: 0.5, removal: 3}
  weights: {interact: 4}
