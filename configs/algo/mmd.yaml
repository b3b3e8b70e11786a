# @package _global_
# Magnetic mirror descent: PPO, pulled towards a copy of its policy that follows slowly.
algo:
  name: on_policy
  advantage: {name: gae, standardise: false}  # so that the pull keeps its weight against the rewards
  loss_terms: [{name: magnet}]
  entropy: 0.0
