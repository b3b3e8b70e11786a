"""The animations of the manual's games, which `benchmarks.game_pages` writes."""

import io
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageChops

import jaxmarl_social as js
from jaxmarl_social.envs.painter import MARGIN, table_picture
from jaxmarl_social.jobs.episodes import episode_moments
from jaxmarl_social.learners.opponents import FixedPlayer
from jaxmarl_social.reporting.animation import Moment, pictures_of

BOARD_MILLISECONDS, TABLE_MILLISECONDS, LAST_MILLISECONDS = 200, 1200, 2500
COLOURS = 255  # A GIF has 256, and keeps one for the pixels that do not change.


def default_choices(env: js.Env) -> dict[str, Any]:
    players = [name for name in ("always_cooperate", "always_defect") if name in env.strategies]
    return {"players": players or ["random"], "steps": 50 if env.can_draw else 10, "every": 1, "seed": 0}


def animation(name: str, env: js.Env, players: Sequence[str], steps: int, every: int, seed: int) -> bytes:
    """A GIF of the first `steps` steps of an episode, in which `players` take the seats in turn."""
    seats = range(env.num_agents)
    agents = [
        FixedPlayer.seated(player, env, tuple(seats[first :: len(players)])).agent
        for first, player in enumerate(players[: len(seats)])
    ]
    moments = list(episode_moments(env, agents, seed, steps))
    if env.can_draw:
        return _gif(list(pictures_of(env, moments))[::every], BOARD_MILLISECONDS)
    return _gif(_cropped(list(_tables(name, env, moments))[::every]), TABLE_MILLISECONDS)


def _tables(name: str, env: js.Env, moments: Sequence[Moment]) -> Iterator[Image.Image]:
    """What `describe` says of each state, above the step that led to it."""
    returns = np.zeros(env.num_agents)
    blank = [""] * env.num_agents
    yield table_picture(name, env.describe(moments[0].state) | {"action": blank, "reward": blank, "return": returns})
    for before, after in itertools.pairwise(moments):
        returns = returns + after.timestep.raw_reward
        actions = [
            " ".join(f"{part:.3g}" for part in np.ravel(action)) if active else ""
            for action, active in zip(before.action, before.timestep.active, strict=True)
        ]
        step = {"action": actions, "reward": after.timestep.raw_reward, "return": returns}
        yield table_picture(name, env.describe(after.state) | step)


def _cropped(pictures: Sequence[Image.Image]) -> list[Image.Image]:
    """Without the blank rows below the longest table."""
    boxes = [ImageChops.invert(picture).getbbox() for picture in pictures]
    bottom = max(box[3] for box in boxes if box) + MARGIN
    return [picture.crop((0, 0, picture.width, min(bottom, picture.height))) for picture in pictures]


def _gif(pictures: Sequence[Image.Image], milliseconds: int) -> bytes:
    """All frames share a palette of their commonest colours, so that the file holds only what changes between them."""
    counts = Image.fromarray(np.concatenate(pictures)).getcolors(2**24) or []
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.array([colour for _, colour in sorted(counts)[-COLOURS:]], np.uint8).tobytes())
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    durations, file = [milliseconds] * len(rest) + [LAST_MILLISECONDS], io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)
    return file.getvalue()
