"""Measure random play in games, draw their animations, and write both into the manual.

    python -m benchmarks.game_pages                  # every game
    python -m benchmarks.game_pages coin_game --players always_cooperate always_defect --steps 30
    python -m benchmarks.game_pages --pages-only     # write the pages again, from what is stored

A page shows the figures of some games between the lines `<!-- games: NAME ... -->` and `<!-- end -->`. A game is drawn
if a page shows `images/games/NAME.gif`. The choices for its animation are stored, and are the defaults of the next run.
A trained player is given as `runs/EXPERIMENT`.
"""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np

import jaxmarl_social as js
from benchmarks import game_animations, tables
from jaxmarl_social.agents.match import Match
from jaxmarl_social.core.built_in import GAMES
from jaxmarl_social.envs.spaces import Box, Discrete
from jaxmarl_social.storage.files import write_atomically

STORED = tables.FIGURES / "games"
BLOCK = re.compile(r"<!-- games: (.*?) -->\n(.*?)<!-- end -->", re.DOTALL)
SEED = 1000
SEAT_STEPS, FEWEST_EPISODES, MOST_EPISODES = 1_000_000, 32, 16_384  # Long games are measured on fewer episodes.
MOST_TEAMS = 3  # With more teams than this, a table gives the mean of all seats.
CAPTION = (
    "*The last two columns are means under uniformly random play. A return is one seat's total reward in an episode, "
    "with its 95% margin.*\n"
)


def facts(env: js.Env) -> dict[str, Any]:
    """What a table states of a game without playing it. The stored figures are out of date if these change."""
    fields = {name: field for name, field in env.observation_space._asdict().items() if field is not None}
    return {
        "version": env.version,
        "horizon": env.horizon,
        "seats": env.num_agents,
        "observation": ", ".join(f"`{name}` {list(field.shape)}" for name, field in fields.items()),
        "actions": _actions(env.action_space),
    }


def _actions(space: Any) -> str:
    if isinstance(space, Discrete):
        return f"{space.choices} choices" if space.parts is None else f"{space.parts} parts of {space.choices} choices"
    if isinstance(space, Box):
        numbers = "1 number" if space.parts == 1 else f"{space.parts} numbers"
        return f"{numbers} from {space.low:g} to {space.high:g}"
    return repr(space)


def random_play(env: js.Env) -> dict[str, Any]:
    """The mean length of an episode, and the mean return of a seat of each team. Symmetric seats count as one team."""
    episodes = int(np.clip(SEAT_STEPS // (env.horizon * env.num_agents), FEWEST_EPISODES, MOST_EPISODES))
    match = Match(env, [js.scripted_agent(env, "random")])
    metrics = jax.jit(match.play_each)(jax.random.split(jax.random.key(SEED), episodes)).metrics
    returns = np.asarray(metrics["return"].total, np.float64)  # [episodes, seats]
    teams = [range(env.num_agents)] if env.symmetric or len(env.teams) > MOST_TEAMS else env.teams
    by_team = np.stack([returns[:, list(team)].mean(1) for team in teams], 1)
    return {
        "episodes": episodes,
        "length": float(np.mean(metrics["episode_length"].total)),
        "returns": by_team.mean(0).tolist(),
        "margins": (1.96 * by_team.std(0, ddof=1) / np.sqrt(episodes)).tolist(),
    }


def stored(name: str) -> dict[str, Any]:
    path = STORED / f"{name}.json"
    return tables.read(path) if path.exists() else {}


def table(names: Sequence[str]) -> str:
    rows = []
    for name in names:
        row: dict[str, Any] = {"Game": _link(name)}
        if figures := stored(name):
            game, played = figures["game"], figures["random"]
            returns = "; ".join(map(_estimate, played["returns"], played["margins"]))
            row |= {"Seats": game["seats"], "Observation": game["observation"], "Actions": game["actions"]}
            row |= {"Steps": played["length"], "Return": returns}
        rows.append(row)
    by_team = any(";" in row.get("Return", "") for row in rows)
    note = "*Several returns are those of the teams, in the order of their seats.*\n" if by_team else ""
    return f"{tables.markdown(rows)}\n{CAPTION}{note}"


def _link(name: str) -> str:
    """It opens the game's source in the repository, and its page of the reference on the site."""
    source = GAMES[name].__module__.replace(".", "/")
    return f"[`{name}`](../../{source}.py#reference/games/{name})"


def _estimate(mean: float, margin: float) -> str:
    """Both are rounded to the margin's first digit, so that no noise is shown."""
    if margin < 1e-6:
        return f"{mean:z,.4g}"
    digits = -int(np.floor(np.log10(float(f"{margin:.1g}"))))
    return " ± ".join(f"{round(number, digits):z,.{max(digits, 0)}f}" for number in (mean, margin))


def pages() -> dict[Path, str]:
    return {page: page.read_text(encoding="utf-8") for page in sorted(tables.DOCS.rglob("*.md"))}


def write_pages() -> None:
    for page, text in pages().items():
        new_text = BLOCK.sub(
            lambda block: f"<!-- games: {block[1]} -->\n\n{table(block[1].split())}\n<!-- end -->", text
        )
        if new_text != text:
            write_atomically(page, new_text)


def update(name: str, choices: dict[str, Any]) -> None:
    """Measures one game, and draws it if a page shows it. `choices` change the stored ones for its animation."""
    env, picture = js.make(name), f"images/games/{name}.gif"
    figures = {"setup": tables.setup(), "game": facts(env), "random": random_play(env)}
    if any(picture in text for text in pages().values()):
        figures["animation"] = game_animations.default_choices(env) | stored(name).get("animation", {}) | choices
        _draw(name, env, tables.DOCS / picture, figures["animation"])
    tables.write(STORED / f"{name}.json", figures)
    print(table([name]).splitlines()[2], flush=True)


def _draw(name: str, env: js.Env, path: Path, choices: dict[str, Any]) -> None:
    missing = [run for run in choices["players"] if run.startswith("runs/") and not Path(run).exists()]
    if missing:
        print(f"{path.name} is left as it is. To draw it, train +exp={Path(missing[0]).name} out={missing[0]}.")
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, game_animations.animation(name, env, **choices))
    print(f"{path.name}: {path.stat().st_size // 1000} kB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("games", nargs="*", help="by default, all of them")
    parser.add_argument("--pages-only", action="store_true", help="measure and draw nothing")
    parser.add_argument("--players", nargs="+", help="strategies or saved runs, which take the seats in turn")
    parser.add_argument("--steps", type=int, help="the most steps that the animation covers")
    parser.add_argument("--every", type=int, help="the number of steps from one frame to the next")
    parser.add_argument("--seed", type=int, help="the seed of the animation's episode")
    arguments = vars(parser.parse_args())
    games, pages_only = arguments.pop("games") or js.list_envs(), arguments.pop("pages_only")
    if not pages_only:
        for name in games:
            update(name, {key: value for key, value in arguments.items() if value is not None})
    write_pages()


if __name__ == "__main__":
    main()
