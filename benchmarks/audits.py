"""Audits of the shipped agents: `python -m benchmarks.audits [NAME ...] [--store]`. A figure is a mean over seeds."""

import argparse

import jax

import jaxmarl_social as js
from benchmarks import tables

AGENTS = ("ipd_aa", "ipd_ppo", "coin_aa", "coin_ppo", "negotiation_aa", "negotiation_ppo")
COLUMNS = {
    "Self-play": "self_play/reward",
    "With another seed": "cross_play/reward",
    "Against random play": "vs_random/reward",
    "Against `always_defect`": "vs_always_defect/reward",
    "Against the best response": "vs_best_response/reward",
    "The response's gain": "best_response/gain",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="*", default=AGENTS)
    tables.add_store_option(parser)
    arguments, rows = parser.parse_args(), []
    for name in arguments.agents:
        final = js.evaluate_run(f"pretrained/{name}", audit=True).final
        rows.append({"Agent": f"`{name}`"} | {column: f"{final[x].mean():.3f}" for column, x in COLUMNS.items()})
        jax.clear_caches()
    tables.publish("audits", rows, arguments.store)


if __name__ == "__main__":
    main()
