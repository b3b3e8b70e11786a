# @package _global_
# Exact M-FOS, a meta-shaper that sees both policies of the last episode and chooses its next policy.
algo:
  name: meta_shaper
  sees: policies
  network: {name: mlp, hidden: [16], activation: tanh}
  co_learner: {name: exact, rule: naive}
  episodes: 100
  num_envs: 1
  rollout_steps: 1
  outer: {name: es, candidates: 64, co_learners: 8, sigma: 0.1, lr: 0.03}
