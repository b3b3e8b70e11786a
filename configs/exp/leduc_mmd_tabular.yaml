# @package _global_
# The same in Leduc poker, with a uniform magnet and a falling temperature.
defaults: [kuhn_mmd_tabular, _self_]

env: {name: leduc}
algo: {temperature: 5.0, lr: 1.0, magnet_rate: 0.0, decays: true}
