# @package _global_
# PPO with a critic that sees every seat's observation.
algo:
  name: on_policy
  critic: {centralised: true}
