ipd:
  ppo:
    best: {algo.lr: 0.001, algo.entropy: 0.01}
    tried:
      algo.lr: [0.001, 0.002, 0.0005, 0.000707, 0.00283]
      algo.entropy: [0.01, 0.005, 0.02, 0.00707, 0.0283]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-a2769ba818ffe1f7
  summed_rewards:
    best: {algo.lr: 0.001, algo.entropy: 0.01}
    tried:
      algo.lr: [0.001, 0.002, 0.0005, 0.000707, 0.00283]
      algo.entropy: [0.01, 0.005, 0.02, 0.00707, 0.0283]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-a0ccfddd3a2a6681
  inequity_aversion:
    best: {algo.reward_transforms.0.beta: 0.1, algo.entropy: 0.01}
    tried:
      algo.reward_transforms.0.beta: [0.05, 0.1, 0.316, 0.0316, 0.0562]
      algo.entropy: [0.01, 0.01, 0.005, 0.02, 0.00707]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-f18c9c09237155c2
  svo:
    best: {algo.reward_transforms.0.weight: 0.316, algo.entropy: 0.01}
    tried:
      algo.reward_transforms.0.weight: [0.03, 0.316, 1.78, 0.0562, 0.133]
      algo.entropy: [0.01, 0.01, 0.005, 0.02, 0.00707]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-b74513930f0b7e9e
  reward_exchange:
    best: {algo.reward_transforms.0.self_interest: 0.684, algo.entropy: 0.005}
    tried:
      algo.reward_transforms.0.self_interest: [0.5, 0.52, 0.684, 0.395, 0.453]
      algo.entropy: [0.01, 0.01, 0.005, 0.02, 0.00707]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-6ab4fa109e2e3c60
  proximal_aa:
    best: {algo.advantage.beta: 1.2, algo.entropy: 0.25}
    tried:
      algo.advantage.beta: [1.2, 2.4, 0.6, 0.849, 3.39]
      algo.entropy: [0.25, 0.125, 0.5, 0.177, 0.707]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-fb52c29dfd3a7183
  loqa:
    best: {algo.advantage.beta: 4.0, algo.entropy: 0.15}
    tried:
      algo.advantage.beta: [4.0, 8.0, 2.0, 2.83, 11.3]
      algo.entropy: [0.15, 0.075, 0.3, 0.106, 0.424]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-d60a2bf550c7c33a
  lola:
    best: {algo.inner_lr: 0.1, algo.entropy: 0.14}
    tried:
      algo.inner_lr: [0.2, 0.4, 0.1, 0.141, 0.566]
      algo.entropy: [0.07, 0.035, 0.14, 0.0495, 0.198]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-83cd2bdaefe9201d
  gifting:
    best: {algo.entropy: 0.01, env.wrappers.gifting.gift: 0.1}
    tried:
      algo.entropy: [0.01, 0.01, 0.02, 0.005, 0.00707]
      env.wrappers.gifting.gift: [0.1, 0.3, 0.0949, 0.949, 0.169]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-4f5c850efe69862b
  punishment:
    best: {algo.entropy: 0.5, env.wrappers.punishment.fine: 0.3}
    tried:
      algo.entropy: [0.5, 0.5, 1.0, 0.25, 0.354]
      env.wrappers.punishment.fine: [0.3, 1.0, 0.316, 3.16, 0.562]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-7a02509fa967604f
  contract:
    best: {algo.entropy: 1.0, env.wrappers.contract.limit: 1.0}
    tried:
      algo.entropy: [0.5, 1.0, 0.25, 0.354, 1.41]
      env.wrappers.contract.limit: [2.0, 1.0, 4.0, 1.41, 5.66]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-539f0b490d030021
  mediator:
    best: {algo.entropy: 1.0, env.wrappers.mediator.step_size: 0.005}
    tried:
      algo.entropy: [0.5, 1.0, 0.25, 0.354, 1.41]
      env.wrappers.mediator.step_size: [0.01, 0.005, 0.02, 0.00707, 0.0283]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-7da3e53ec504c995
  lio:
    best: {algo.entropy: 0.01, algo.payer_lr: 0.01}
    tried:
      algo.entropy: [0.01, 0.02, 0.005, 0.00707, 0.0283]
      algo.payer_lr: [0.01, 0.005, 0.02, 0.00707, 0.0283]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-17179a44f59e38e0
coin_game:
  ppo:
    best: {algo.lr: 0.00354, algo.entropy: 0.0707}
    tried:
      algo.lr: [0.005, 0.01, 0.0025, 0.00354, 0.0141]
      algo.entropy: [0.1, 0.05, 0.2, 0.0707, 0.283]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-a06e30651a27919a
  summed_rewards:
    best: {algo.lr: 0.00354, algo.entropy: 0.0707}
    tried:
      algo.lr: [0.005, 0.01, 0.0025, 0.00354, 0.0141]
      algo.entropy: [0.1, 0.05, 0.2, 0.0707, 0.283]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-a741279bb914a0fd
  inequity_aversion:
    best: {algo.reward_transforms.0.beta: 0.316, algo.entropy: 0.05}
    tried:
      algo.reward_transforms.0.beta: [0.05, 0.1, 0.316, 0.0316, 0.0562]
      algo.entropy: [0.1, 0.1, 0.05, 0.2, 0.0707]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-87352ee39bdf31db
  svo:
    best: {algo.reward_transforms.0.weight: 1.78, algo.entropy: 0.05}
    tried:
      algo.reward_transforms.0.weight: [0.03, 0.316, 1.78, 0.0562, 0.133]
      algo.entropy: [0.1, 0.1, 0.05, 0.2, 0.0707]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-4d816de7aafd54e1
  reward_exchange:
    best: {algo.reward_transforms.0.self_interest: 0.52, algo.entropy: 0.1}
    tried:
      algo.reward_transforms.0.self_interest: [0.5, 0.52, 0.684, 0.395, 0.453]
      algo.entropy: [0.1, 0.1, 0.05, 0.2, 0.0707]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-3417ed59c4761e59
  proximal_aa:
    best: {algo.advantage.beta: 0.75, algo.entropy: 0.1}
    tried:
      algo.advantage.beta: [0.75, 1.5, 0.375, 0.53, 2.12]
      algo.entropy: [0.1, 0.05, 0.2, 0.0707, 0.283]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-59433bb250accdbd
  loqa:
    best: {algo.advantage.beta: 0.849, algo.entropy: 0.0707}
    tried:
      algo.advantage.beta: [1.2, 2.4, 0.6, 0.849, 3.39]
      algo.entropy: [0.1, 0.05, 0.2, 0.0707, 0.283]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-a2aee092795b99a4
  lola:
    best: {algo.inner_lr: 0.0849, algo.entropy: 0.0283}
    tried:
      algo.inner_lr: [0.03, 0.06, 0.015, 0.0212, 0.0849]
      algo.entropy: [0.01, 0.005, 0.02, 0.00707, 0.0283]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-53abcc433c9addb2
  gifting:
    best: {algo.entropy: 0.0707, env.wrappers.gifting.gift: 0.169}
    tried:
      algo.entropy: [0.1, 0.1, 0.2, 0.05, 0.0707]
      env.wrappers.gifting.gift: [0.1, 0.3, 0.0949, 0.949, 0.169]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-69fe613e5890ca0c
  punishment:
    best: {algo.entropy: 0.2, env.wrappers.punishment.fine: 0.316}
    tried:
      algo.entropy: [0.1, 0.1, 0.2, 0.05, 0.0707]
      env.wrappers.punishment.fine: [0.3, 1.0, 0.316, 3.16, 0.562]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-80bf673e8a507443
  contract:
    best: {algo.entropy: 0.05, env.wrappers.contract.limit: 1.0}
    tried:
      algo.entropy: [0.1, 0.2, 0.05, 0.0707, 0.283]
      env.wrappers.contract.limit: [0.5, 0.25, 1.0, 0.354, 1.41]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-683bdf527b34560b
  mediator:
    best: {algo.entropy: 0.1, env.wrappers.mediator.step_size: 0.01}
    tried:
      algo.entropy: [0.1, 0.2, 0.05, 0.0707, 0.283]
      env.wrappers.mediator.step_size: [0.01, 0.005, 0.02, 0.00707, 0.0283]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-65ccdea48ad900aa
  lio:
    best: {algo.entropy: 0.02, algo.payer_lr: 0.005}
    tried:
      algo.entropy: [0.01, 0.02, 0.005, 0.00707, 0.0283]
      algo.payer_lr: [0.01, 0.005, 0.02, 0.00707, 0.0283]
    steps: 5000000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-c318cd525fb85e8f
harvest:
  ppo:
    best: {algo.lr: 0.002, algo.entropy: 0.02}
    tried:
      algo.lr: [0.002, 0.004, 0.001, 0.00141, 0.00566]
      algo.entropy: [0.02, 0.01, 0.04, 0.0141, 0.0566]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-bc7e9ddfd6b126fd
  summed_rewards:
    best: {algo.lr: 0.004, algo.entropy: 0.01}
    tried:
      algo.lr: [0.002, 0.004, 0.001, 0.00141, 0.00566]
      algo.entropy: [0.02, 0.01, 0.04, 0.0141, 0.0566]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-7e22334e009c896b
  inequity_aversion:
    best: {algo.reward_transforms.0.beta: 0.05, algo.entropy: 0.02}
    tried:
      algo.reward_transforms.0.beta: [0.05, 0.1, 0.316, 0.0316, 0.0562]
      algo.entropy: [0.02, 0.02, 0.01, 0.04, 0.0141]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-378030388eaf1dc0
  svo:
    best: {algo.reward_transforms.0.weight: 0.316, algo.entropy: 0.02}
    tried:
      algo.reward_transforms.0.weight: [0.03, 0.316, 1.78, 0.0562, 0.133]
      algo.entropy: [0.02, 0.02, 0.01, 0.04, 0.0141]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-449cff874454d34a
  reward_exchange:
    best: {algo.reward_transforms.0.self_interest: 0.395, algo.entropy: 0.04}
    tried:
      algo.reward_transforms.0.self_interest: [0.5, 0.52, 0.684, 0.395, 0.453]
      algo.entropy: [0.02, 0.02, 0.01, 0.04, 0.0141]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-71033b961c80d08a
  proximal_aa:
    best: {algo.advantage.beta: 22.6, algo.entropy: 0.0566}
    tried:
      algo.advantage.beta: [8.0, 16.0, 4.0, 5.66, 22.6]
      algo.entropy: [0.02, 0.01, 0.04, 0.0141, 0.0566]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-bad4f3680fa2311c
  gifting:
    best: {algo.entropy: 0.01, env.wrappers.gifting.gift: 0.949}
    tried:
      algo.entropy: [0.02, 0.02, 0.04, 0.01, 0.0141]
      env.wrappers.gifting.gift: [0.1, 0.3, 0.0949, 0.949, 0.169]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-5882eda043bc4cbd
  punishment:
    best: {algo.entropy: 0.0141, env.wrappers.punishment.fine: 0.562}
    tried:
      algo.entropy: [0.02, 0.02, 0.04, 0.01, 0.0141]
      env.wrappers.punishment.fine: [0.3, 1.0, 0.316, 3.16, 0.562]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-d8c01eac2d1763b9
  contract:
    best: {algo.entropy: 0.0141, env.wrappers.contract.limit: 0.53}
    tried:
      algo.entropy: [0.02, 0.04, 0.01, 0.0141, 0.0566]
      env.wrappers.contract.limit: [0.75, 0.375, 1.5, 0.53, 2.12]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-1b9b831bbaf2e059
  mediator:
    best: {algo.entropy: 0.0141, env.wrappers.mediator.step_size: 0.00707}
    tried:
      algo.entropy: [0.02, 0.04, 0.01, 0.0141, 0.0566]
      env.wrappers.mediator.step_size: [0.01, 0.005, 0.02, 0.00707, 0.0283]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-f4501e5b4ee19bbf
  lio:
    best: {algo.entropy: 0.0141, algo.payer_lr: 0.00141}
    tried:
      algo.entropy: [0.02, 0.04, 0.01, 0.0141, 0.0566]
      algo.payer_lr: [0.002, 0.001, 0.004, 0.00141, 0.00566]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-4b10cb4a4cd1b873
cleanup:
  ppo:
    best: {algo.lr: 0.004, algo.entropy: 0.01}
    tried:
      algo.lr: [0.002, 0.004, 0.001, 0.00141, 0.00566]
      algo.entropy: [0.02, 0.01, 0.04, 0.0141, 0.0566]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-db7bbe6d61418352
  summed_rewards:
    best: {algo.lr: 0.004, algo.entropy: 0.01}
    tried:
      algo.lr: [0.002, 0.004, 0.001, 0.00141, 0.00566]
      algo.entropy: [0.02, 0.01, 0.04, 0.0141, 0.0566]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-a29c5855bf57f047
  inequity_aversion:
    best: {algo.reward_transforms.0.beta: 0.05, algo.entropy: 0.02}
    tried:
      algo.reward_transforms.0.beta: [0.05, 0.1, 0.316, 0.0316, 0.0562]
      algo.entropy: [0.02, 0.02, 0.01, 0.04, 0.0141]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-ae01d01a63bc76e2
  svo:
    best: {algo.reward_transforms.0.weight: 0.03, algo.entropy: 0.02}
    tried:
      algo.reward_transforms.0.weight: [0.03, 0.316, 1.78, 0.0562, 0.133]
      algo.entropy: [0.02, 0.02, 0.01, 0.04, 0.0141]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-c44cca1b58417850
  reward_exchange:
    best: {algo.reward_transforms.0.self_interest: 0.5, algo.entropy: 0.02}
    tried:
      algo.reward_transforms.0.self_interest: [0.5, 0.52, 0.684, 0.395, 0.453]
      algo.entropy: [0.02, 0.02, 0.01, 0.04, 0.0141]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-f9e8b27415f21a2a
  proximal_aa:
    best: {algo.advantage.beta: 5.66, algo.entropy: 0.0141}
    tried:
      algo.advantage.beta: [8.0, 16.0, 4.0, 5.66, 22.6]
      algo.entropy: [0.02, 0.01, 0.04, 0.0141, 0.0566]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-25f7e3a8fe01c941
  gifting:
    best: {algo.entropy: 0.04, env.wrappers.gifting.gift: 0.0949}
    tried:
      algo.entropy: [0.02, 0.02, 0.04, 0.01, 0.0141]
      env.wrappers.gifting.gift: [0.1, 0.3, 0.0949, 0.949, 0.169]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-d8312d6cb9b77e6d
  punishment:
    best: {algo.entropy: 0.01, env.wrappers.punishment.fine: 3.16}
    tried:
      algo.entropy: [0.02, 0.02, 0.04, 0.01, 0.0141]
      env.wrappers.punishment.fine: [0.3, 1.0, 0.316, 3.16, 0.562]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-d046ef4b9f34eb03
  contract:
    best: {algo.entropy: 0.02, env.wrappers.contract.limit: 1.0}
    tried:
      algo.entropy: [0.02, 0.04, 0.01, 0.0141, 0.0566]
      env.wrappers.contract.limit: [1.0, 0.5, 2.0, 0.707, 2.83]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-98df86426f788ebd
  mediator:
    best: {algo.entropy: 0.0566, env.wrappers.mediator.step_size: 0.0283}
    tried:
      algo.entropy: [0.02, 0.04, 0.01, 0.0141, 0.0566]
      env.wrappers.mediator.step_size: [0.01, 0.005, 0.02, 0.00707, 0.0283]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-9e2effd90c8628fe
  lio:
    best: {algo.entropy: 0.01, algo.payer_lr: 0.004}
    tried:
      algo.entropy: [0.02, 0.04, 0.01, 0.0141, 0.0566]
      algo.payer_lr: [0.002, 0.001, 0.004, 0.00141, 0.00566]
    steps: 800000
    tuning_seeds: 1
    tuned_on: [self_play/reward, vs_always_defect/reward]
    given: key-3bd818769faafe57
