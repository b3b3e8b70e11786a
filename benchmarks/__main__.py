"""Every game and learner on the device that is present: `python -m benchmarks [--out FOLDER]`.

It writes speed.md, speed.png and speed.json. Games play the rollout of `benchmarks.game_speed`, by batch size, beside
any peer that is installed. Learners train their default settings on the Coin Game, by number of seeds. The compilation
cache is off.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jax

import jaxmarl_social as js
from benchmarks import game_speed
from benchmarks.learner_speed import training_speed
from benchmarks.learning import learners
from benchmarks.timing import peak_megabytes, seconds_a_call, seconds_of
from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.reporting.curves import panels
from jaxmarl_social.reporting.drawing import save_picture
from jaxmarl_social.storage.files import write_json
from jaxmarl_social.storage.provenance import provenance


class Row(NamedTuple):
    kind: str
    name: str
    library: str
    size: int  # games in the batch, or seeds
    steps_per_second: float
    ratio: float  # how many times as fast the first row of its contest is
    compile_seconds: float
    megabytes: float


def game_rows(name: str, games: int) -> Iterator[Row]:
    programs = {library: game_speed.rollout(game, games) for library, game in game_speed.contestants(name).items()}
    first_calls = {library: seconds_of(program) for library, program in programs.items()}
    timings = seconds_a_call(programs, repeats=3)
    ours = next(iter(timings.values()))
    for library, seconds in timings.items():
        speed, compiling = games * game_speed.STEPS / seconds, max(first_calls[library] - seconds, 0)
        yield Row("games", name, library, games, speed, seconds / ours, compiling, programs[library].megabytes())


def learner_row(name: str, seeds: int) -> Row:
    speed = training_speed([f"algo={name}", "env=coin_game", "env.wrappers=[summed_rewards]"], seeds)
    return Row("learners", name, game_speed.OURS, seeds, speed.steps_per_second, 1, *speed[1:])


def write(rows: list[Row], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    results = {"peak_host_megabytes": peak_megabytes(), "rows": [row._asdict() for row in rows]}
    write_json(folder / "speed.json", provenance() | results)
    headings = "| Name | Library | Games or seeds | Steps/s | Ratio | Compile, s | MB |\n" + "|---" * 7 + "|\n"
    lines = ("| {} | {} | {} | {:,.0f} | {:.1f} | {:.1f} | {:,.1f} |\n".format(*row[1:]) for row in rows)
    (folder / "speed.md").write_text(headings + "".join(lines), encoding="utf-8")
    subjects = list(dict.fromkeys((row.kind, row.name) for row in rows))
    figure, all_axes = panels([name for _, name in subjects], "")
    for (kind, name), axes in zip(subjects, all_axes, strict=True):
        matching = [row for row in rows if (row.kind, row.name) == (kind, name)]
        for library in dict.fromkeys(row.library for row in matching):
            points = [(row.size, row.steps_per_second) for row in matching if row.library == library]
            axes.loglog(*zip(*points, strict=True), marker="o", label=library)
        axes.set(xlabel="games" if kind == "games" else "seeds", ylabel="steps/s")
        axes.legend(frameon=False, fontsize=8)
    save_picture(lambda: figure, folder / "speed.png")


def measure(arguments: Any) -> Iterator[Row]:
    on_cpu = jax.default_backend() == "cpu"
    for name in arguments.games:
        for games in arguments.batches or ((64, 1024) if on_cpu else (64, 1024, 4096)):
            yield from game_rows(name, games)
    for name in arguments.learners:
        for seeds in arguments.seeds or ((1, 8) if on_cpu else (1, 16, 256)):
            yield learner_row(name, seeds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for flag, known in [("--games", js.list_envs()), ("--learners", [n for n in learners() if n != "team_ppo"])]:
        parser.add_argument(flag, nargs="*", choices=known, default=known, metavar="NAME", help="by default all")
    parser.add_argument("--batches", nargs="+", type=int, help="numbers of games")
    parser.add_argument("--seeds", nargs="+", type=int, help="numbers of seeds")
    parser.add_argument("--device", choices=["cpu", "gpu", "tpu"], help="insist on this one")
    parser.add_argument("--out", type=Path, default=Path("runs/benchmark"))
    arguments, rows = parser.parse_args(), []
    try:
        Hardware(device=arguments.device, cache_dir=None).set_up()
    except js.ConfigError as error:
        parser.error(str(error))
    try:
        for row in measure(arguments):
            rows.append(row)
            print(f"{row.name:<22}{row.library:<16}{row.size:>6}{row.steps_per_second:>16,.0f} steps/s", flush=True)
    finally:
        if rows:
            write(rows, arguments.out)
            print(f"Saved in {arguments.out}")


if __name__ == "__main__":
    main()
