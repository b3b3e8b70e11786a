# @package _global_
# Magnetic mirror descent, which is PPO with a pull towards a slowly moving copy of its policy.
algo:
  name: on_policy
  advantage: {name: gae, standardise: false}  # so that the pull keeps its weight against the rewards
  loss_terms: [{name: magnet}]
  entropy: 0.0
