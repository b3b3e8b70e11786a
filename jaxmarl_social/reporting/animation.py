"""An episode as a GIF."""

import io
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.canvas import INK
from jaxmarl_social.envs.painter import Painter

CAPTION_HEIGHT = 22  # pixels
FRAME_MILLISECONDS, LAST_FRAME_MILLISECONDS = 120, 1200


def check_drawable(env: Env) -> None:
    if not env.can_draw:
        raise ConfigError(f"{type(env.game).__name__} has no pictures, as it does not define `draw`.")


class Moment(NamedTuple):
    """A state of an episode, as NumPy arrays."""

    state: Any
    timestep: TimeStep
    attention: np.ndarray  # as `Painter` takes it, averaged over a network's rounds
    action: np.ndarray  # what is played next


def pictures_of(env: Env, moments: Iterable[Moment]) -> Iterator[Image.Image]:
    check_drawable(env)
    returns = np.zeros(env.num_agents)
    for t, (state, timestep, attention, _) in enumerate(moments):
        returns += timestep.raw_reward * (t > 0)
        env.draw(state, painter := Painter(attention))
        shown = returns[[team[0] for team in env.teams]]
        numbers = "  ".join(f"{x:z.1f}".removesuffix(".0") for x in shown)
        yield _captioned(painter.picture(), f"step {t}    returns  {numbers}")


def _captioned(picture: Image.Image, caption: str) -> Image.Image:
    page = Image.new("RGB", (picture.width, picture.height + CAPTION_HEIGHT), "white")
    page.paste(picture)
    ImageDraw.Draw(page).text((6, picture.height + 4), caption, INK, font_size=12)
    return page


def as_gif(pictures: Iterable[Image.Image]) -> bytes:
    frames, file = [picture.quantize(64) for picture in pictures], io.BytesIO()
    durations = [FRAME_MILLISECONDS] * (len(frames) - 1) + [LAST_FRAME_MILLISECONDS]
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return file.getvalue()
