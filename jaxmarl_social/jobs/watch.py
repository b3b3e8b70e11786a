"""One episode to look at."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.core.display import Display, counted
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import checked_argument
from jaxmarl_social.core.paths import local_path
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.matrix import is_two_by_two
from jaxmarl_social.evaluation.lineups import Player, check_fits
from jaxmarl_social.jobs.episodes import episode_moments
from jaxmarl_social.jobs.players import game_to_play, open_members
from jaxmarl_social.reporting.animation import Moment, as_gif, check_drawable, pictures_of
from jaxmarl_social.reporting.tables import as_csv
from jaxmarl_social.storage.files import write_atomically


class Replay:
    """A notebook shows it as an animation, or as a table of moves if the game has no pictures.

    Attributes:
        actions, rewards, active: `[steps, seats, ...]`. Rewards are the game's raw ones. Only active seats act.
    """

    def __init__(self, env: Env, moments: Sequence[Moment]) -> None:
        self.actions = np.array([moment.action for moment in moments[:-1]])
        self.active = np.array([moment.timestep.active for moment in moments[:-1]])
        self.rewards = np.array([moment.timestep.raw_reward for moment in moments[1:]])
        self._env, self._ended = env, bool(moments[-1].timestep.done)
        self._gif = as_gif(pictures_of(env, moments)) if env.can_draw else b""

    @property
    def rows(self) -> list[dict[str, Any]]:
        """A row for each step and seat. A seat that was not active has no action."""
        return [
            {
                "step": step + 1,
                "seat": seat,
                "action": self.actions[step, seat].tolist() if active else None,
                "reward": self.rewards[step, seat],
            }
            for (step, seat), active in np.ndenumerate(self.active)
        ]

    def save(self, path: str | Path) -> None:
        """The animation as a .gif, or the moves as a .csv."""
        if (file := local_path(path)).suffix.lower() not in (".gif", ".csv"):
            raise ConfigError(f"must end in .gif or .csv, got '{path}'.", "path")
        if file.suffix.lower() == ".gif":
            check_drawable(self._env)
            return write_atomically(file, self._gif)
        write_atomically(file, as_csv([["step", "seat", "action", "reward"], *(row.values() for row in self.rows)]))

    def __repr__(self) -> str:
        notes = ["A notebook shows its pictures, and .save('episode.gif') writes them."]
        return (Display(self._title(), notes=notes) if self._gif else self._moves()).text()

    def _repr_html_(self) -> str:
        if not self._gif:
            return self._moves().html()
        source = f"data:image/gif;base64,{base64.b64encode(self._gif).decode()}"
        return f'{Display(self._title()).html()}<img alt="An episode" src="{source}">'

    def _title(self) -> str:
        steps = counted(len(self.rewards), "step")
        length = f"an episode of {steps}" if self._ended else f"the first {steps} of an episode"
        return f"{type(self._env.game).__name__}: {length}, with the returns {_numbers(self.rewards.sum(0))}"

    def _moves(self) -> Display:
        lettered, rows = is_two_by_two(self._env), []
        for step, (actions, active, rewards) in enumerate(zip(self.actions, self.active, self.rewards, strict=True), 1):
            moves = ["CD"[action] if lettered else _numbers(action) for action in actions]
            rows.append([str(step), *np.where(active, moves, "").tolist(), _numbers(rewards)])
        seats = [f"seat {seat}" for seat in range(self._env.num_agents)]
        notes = ["C is action 0, and D action 1."] if lettered else []
        return Display(self._title(), ["step", *seats, "rewards"], rows, notes)


def _numbers(values: np.ndarray) -> str:
    return ", ".join(f"{x:z.2f}".rstrip("0").rstrip(".") for x in np.ravel(values).tolist())


def watch(env: Env | str, agents: Any, *, seed: int = 0, steps: int = 300, as_given: bool = False) -> Replay:
    """Play one episode, or its first `steps`.

    Args:
        agents: a player or a list of them. A player is an agent, the name of a strategy, or a run, whose first finite
            seed plays. An agent that has only some seats keeps them. The other players take the remaining seats in
            order: one player takes all of them, and several take a seat or a team each.
        as_given: under RUSP, keep the sharing and noise of `env`. By default all play selfish and without noise.
    """
    env = game_to_play(env, as_given)
    seed = checked_argument("seed", seed, int, at_least=0, below=2**32)
    steps = checked_argument("steps", steps, int, at_least=1)
    with within("agents"):
        players = _seated(env, agents)
    return Replay(env, list(episode_moments(env, players, seed, steps)))


def _seated(env: Env, players: Any) -> list[Agent]:
    listed = players if isinstance(players, list | tuple) else [players]
    if not listed or any(isinstance(player, list | tuple) for player in listed):
        raise ConfigError("must list agents, such as result.agent(0), runs, or names of the game's strategies.")
    agents, everyone = [open_members(player, env)[0].agent for player in listed], range(env.num_agents)
    movable = [index for index, agent in enumerate(agents) if set(agent.seats) == set(everyone)]
    taken = [seat for index, agent in enumerate(agents) if index not in movable for seat in agent.seats]
    free = [seat for seat in everyone if seat not in taken]
    ways = [[free], [[seat] for seat in free], [list(team) for team in env.teams if set(team) <= set(free)], []]
    for shares in (way for way in ways if len(way) == len(movable) and all(way)):
        if sorted([*taken, *(seat for share in shares for seat in share)]) == list(everyone):
            for index, share in zip(movable, shares, strict=True):
                agents[index] = agents[index].in_seats(share)
            for index, agent in enumerate(agents):
                check_fits(env, Player(f"agent {index}", agent))
            return agents
    raise ConfigError(
        f"each of the seats {list(everyone)} needs one player, but these hold {[list(x.seats) for x in agents]}. "
        "Give one for all, or one for each seat or team, or place them with agent.in_seats."
    )
