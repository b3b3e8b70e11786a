"""Team PPO on `spread` at the paper's settings, by the size of the team: `python -m benchmarks.team_speed [SIZE ...]`.

One seed trains on one device. Pin the process to one core, as with `taskset -c 0`, for figures per core.
"""

import sys

from benchmarks.learner_speed import training_speed

PAPER = ["env=spread", "algo=team_ppo", "algo.network.entity_attention=true"]


def main() -> None:
    print("| Agents | Team steps/s | Memory, MB | Compile, s |\n|---|---|---|---|")
    for size in sys.argv[1:] or (3, 10, 30):
        steps, compiling, megabytes = training_speed([*PAPER, f"env.num_agents={size}"])
        print(f"| {size} | {steps:,.0f} | {megabytes:,.0f} | {compiling:.0f} |", flush=True)


if __name__ == "__main__":
    main()
