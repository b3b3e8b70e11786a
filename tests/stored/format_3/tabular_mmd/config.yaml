seeds: 1
seed: 0
updates: 4
steps: null
log_every: 4
final_rounds: 1
stop: null
group_size: null
devices_per_run: null
memory_limit: null
env:
  name: kuhn
  num_agents: 2
  horizon: 3
  wrappers: {}
algo: {name: tabular_mmd, temperature: 1.0, lr: 0.1, magnet_rate: 0.05, decays: false}
evaluation:
  episodes: 2
  greedy: false
  env: {}
  evaluators: [self_play]
sweep: null
curriculum: null
seeds_at_once: null
init_from: null
checkpoints: {every: null, max_seconds: 300.0, keep_last: 2, keep_every: 4}
wandb: null
tensorboard: false
sources: null
tuned: null
