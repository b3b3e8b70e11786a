"""Agents in checkpoints: how they are stored, and opening them with nothing but the run's folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jax
from flax.traverse_util import unflatten_dict

from jaxmarl_social.agents.base import Agent, Policy, seated
from jaxmarl_social.core.arrays import take
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError, unknown
from jaxmarl_social.core.options import static
from jaxmarl_social.envs import env_config, make, with_options
from jaxmarl_social.envs.base import Env
from jaxmarl_social.training.checkpoints import Arrays, Checkpoint, named_arrays
from jaxmarl_social.training.run_folder import RunFolder


def describe_game(env: Env) -> dict[str, Any]:
    """What an agent depends on, as plain data."""
    observation = {name: list(x.shape) for name, x in env.observation_space._asdict().items() if x is not None}
    return {
        "name": env_config(env)["name"],
        "version": env.version,
        "seats": env.num_agents,
        "observation": observation,
        "actions": env.action_space.to_config(),
        "view": {option: getattr(env.game, option) for option in env.game.view_options},
    }


def check_game(trained: Mapping[str, Any], env: Env, player: object) -> None:
    """Refuse a game with other spaces, another view or other rules than those that `describe_game` gave `trained`."""
    given = describe_game(env)
    name = trained["name"]
    for aspect in ("observation", "actions", *(["view"] if name == given["name"] else [])):
        if trained[aspect] != given[aspect]:
            raise ConfigError(
                f"{player} was trained on {name} with the {aspect} {trained[aspect]}, "
                f"but this {given['name']} has {given[aspect]}."
            )
    if name == given["name"] and trained["version"] != given["version"]:
        raise ConfigError(
            f"{player} was trained on version {trained['version']} of the rules of {name}, "
            f"but these are version {given['version']}."
        )


def store_agents(roles: Mapping[str, Sequence[Agent]]) -> tuple[dict[str, Any], Arrays]:
    """Agents whose parameters are nested dicts with a leading axis of seeds, as plain data and named arrays."""
    described = {
        role: [{"seats": list(agent.seats), "policy": agent.policy.to_config()} for agent in agents]
        for role, agents in roles.items()
    }
    return described, named_arrays({role: [agent.params for agent in agents] for role, agents in roles.items()})


class SavedRun:
    """One checkpoint of a run folder; by default the newest that is not damaged. `path` may be a checkpoint's own."""

    def __init__(self, path: str | Path, checkpoint: int | None = None) -> None:
        folder = RunFolder(path)
        if folder.path.parent.name == "checkpoints" and folder.path.name.isdecimal():
            checkpoint = int(folder.path.name) if checkpoint is None else checkpoint
            folder = RunFolder(folder.path.parent.parent)
        self.path, self.config = folder.path, folder.config()

        def read(checkpoint: Checkpoint) -> tuple[Checkpoint, Arrays]:
            return checkpoint, checkpoint.read("agents")

        saved = folder.checkpoints
        self.checkpoint, arrays = saved.newest(read) if checkpoint is None else read(saved.at(checkpoint))
        self._params = unflatten_dict(arrays, sep=".")
        self._manifest = self.checkpoint.manifest
        self.update = self.checkpoint.update
        self.all_seeds: list[int] = self._manifest["seeds"]
        self.seeds = [seed for seed in self.all_seeds if str(seed) not in self._manifest["progress"]["diverged"]]
        if not self.seeds:
            raise ConfigError(f"every seed of {self.path} turned non-finite.")

    @property
    def greedy(self) -> bool:
        """Whether the run is judged on its likeliest actions."""
        return self.config["evaluation"]["greedy"]

    def env(self) -> Env:
        """The game that the run is judged on: its own, with its overrides for evaluation."""
        return with_options(make(**self.config["env"]), self.config["evaluation"]["env"])

    def check_fits(self, env: Env) -> None:
        check_game(self._manifest["game"], env, self.path)

    def agents(self, seed: int, role: str = "agent") -> list[Agent]:
        """The sets of weights that `seed` learned, each in the seats where it was trained."""
        if seed not in self.all_seeds:
            raise ConfigError(f"{self.path} has no seed {seed}; its seeds are {self.all_seeds}.")
        if seed not in self.seeds:
            raise ConfigError(f"seed {seed} of {self.path} turned non-finite.")
        if role not in self._manifest["agents"]:
            raise ConfigError(unknown("role", role, self._manifest["agents"]))
        params = take(self._params[role], self.all_seeds.index(seed))
        return [
            Agent(policy=Policy.from_config(entry["policy"]), seats=entry["seats"], params=params[str(index)])
            for index, entry in enumerate(self._manifest["agents"][role])
        ]

    def agent(
        self, seed: int, seats: Sequence[int] | None = None, role: str = "agent", seat: int | None = None
    ) -> Agent:
        """One agent for `seats`, by default all. With `seat`, the weights that were trained there play them all."""
        agents = self.agents(seed, role)
        if seat is not None and not (agents := [agent for agent in agents if seat in agent.seats]):
            raise ConfigError(f"{self.path} trained no weights in seat {seat}.")
        return seated(agents, range(self._manifest["game"]["seats"]) if seats is None else seats)


def load_agent(
    run: str | Path,
    seed: int | None = None,
    seats: Sequence[int] | None = None,
    *,
    checkpoint: int | None = None,
    role: str = "agent",
) -> Agent:
    """The agent that a run saved.

    Args:
        seed: one of the `seeds` in summary.json; by default the first that stayed finite.
        seats: by default all. Each is played by the weights that were trained in it, or else by the first set.
        checkpoint: an update at which one was kept; by default the newest.
        role: "best_response" opens NFSP's other network.
    """
    saved = SavedRun(run, checkpoint)
    agent = saved.agent(saved.seeds[0] if seed is None else seed, seats, role)
    if not set(agent.seats) <= set(range(count := saved.checkpoint.manifest["game"]["seats"])):
        raise ConfigError(f"its game has the seats 0 to {count - 1}, not {list(agent.seats)}.", "seats")
    return jax.device_put(agent)


class RunSource(Component):
    """Players from a run folder.

    Attributes:
        seed: only this seed.
        checkpoint: the update of a kept checkpoint; by default the newest.
        seat: the weights that were trained in this seat play every seat.
    """

    run: str = static()
    seed: int | None = static(None)
    checkpoint: int | None = static(None, at_least=0)
    seat: int | None = static(None, at_least=0)


def player_source(entry: Any, env: Env | None) -> str | RunSource:
    """What a config means by a player: the name of a strategy of `env`, or a run folder.

    A folder is given as its path, the path of one of its checkpoints, or a mapping of `RunSource`'s options.
    Without `env`, any name that is not a folder is taken for a strategy.
    """
    if not isinstance(entry, str | Path):
        return RunSource.from_config(entry)
    if env is not None and entry in env.strategies:
        return str(entry)
    path = Path(entry).expanduser()
    if path.exists() or isinstance(entry, Path) or "/" in entry:
        return RunSource(run=str(path))
    if env is None:
        return entry
    raise ConfigError(f"{unknown('strategy', entry, env.strategies)} Nor is there a folder of that name.")
