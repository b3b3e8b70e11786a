# Selfish PPO, summed rewards, the social preferences, the shapers and the mechanisms, on four dilemmas.
games:
  ipd: {}
  coin_game: {}
  harvest: {map: small, num_agents: 4, horizon: 400, ahead: 4, behind: 2, side: 3}
  cleanup: {map: small, num_agents: 4, horizon: 200, ahead: 4, behind: 2, side: 3}
steps: {ipd: 5e6, coin_game: 5e6, harvest: 8e5, cleanup: 8e5}

# Each method is tuned in its entropy bonus and in one more coefficient, which is its own if it has one.
# The budgets are at least twice what PPO needs, so it takes one pass over each rollout.
methods:
  ppo: {epochs: 1}
  summed_rewards: {name: ppo, epochs: 1, wrappers: [summed_rewards]}
  inequity_aversion:
    name: ppo
    epochs: 1
    reward_transforms: [{name: inequity_aversion, alpha: 0.0, beta: 0.05, decay: 0.93}]
    space: {lr: false, reward_transforms.0.beta: {low: 0.01, high: 1}}
  svo:
    name: ppo
    epochs: 1
    reward_transforms: [{name: svo, angle: 60.0, weight: 0.03, decay: 0.93}]
    space: {lr: false, reward_transforms.0.weight: {low: 0.01, high: 10}}
  reward_exchange:
    name: ppo
    epochs: 1
    reward_transforms: [{name: reward_exchange, self_interest: 0.5}]
    space: {lr: false, reward_transforms.0.self_interest: {low: 0.3, high: 0.9}}
  proximal_aa: {space: {lr: false}}
  loqa: {space: {lr: false}}
  lola: {space: {lr: false}}
  gifting: {epochs: 1, gift: 0.1, space: {lr: false, gift: {low: 0.03, high: 3}}}
  punishment: {epochs: 1, cost: 0.1, fine: 0.3, space: {lr: false, fine: {low: 0.1, high: 10}}}
  contract: {epochs: 1, space: {lr: false}}
  mediator: {epochs: 1, space: {lr: false}}
  lio: {space: {lr: false}}

chosen: dilemmas
trials: 5
tuning_seeds: 1
seeds: 3
evaluation:
  episodes: 16
  evaluators: [self_play, {name: scripted, strategies: [always_defect]}]
# On a CPU, these would take far longer than the training.
audit: false
tournament: false
gifs: false
