"""An episode as a GIF."""

import io
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.canvas import INK

SIZE, OVERSAMPLING, CAPTION = 420, 2, 22  # pixels of the longer side; for smooth edges; pixels of the caption
FRAME_MILLISECONDS, LAST_FRAME_MILLISECONDS = 120, 1200


class Painter:
    """A `Canvas` that makes one picture. `attention` is `[seats, seats]`: how much the row listens to the column."""

    def __init__(self, attention: np.ndarray | None = None) -> None:
        self.attention = attention

    def frame(self, left: float, right: float, bottom: float, top: float) -> None:
        self._corner, self._scale = np.array([left, top]), SIZE * OVERSAMPLING / max(right - left, top - bottom)
        self._image = Image.new("RGB", tuple(np.ceil(self._pixels((right, bottom))).astype(int).tolist()), "white")
        self._pen = ImageDraw.Draw(self._image, "RGBA")

    def disc(self, centre: Any, radius: float, colour: str, hollow: bool = False) -> None:
        style: Any = {"outline": colour, "width": 2 * OVERSAMPLING} if hollow else {"fill": colour}
        self._pen.circle(self._pixels(centre).tolist(), radius * self._scale, **style)

    def box(self, centre: Any, size: Any, colour: str, angle: float = 0.0) -> None:
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * size / 2
        turned = corners @ np.array([(np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))])
        self._pen.polygon(self._pixels(centre + turned).ravel().tolist(), colour)

    def path(self, points: Any, width: float, colour: str) -> None:
        pixels = list(map(tuple, self._pixels(points).tolist()))
        self._pen.line(pixels, colour, max(round(width * self._scale), 1))
        for joint in points[1:-1]:
            self.disc(joint, width / 2, colour)

    def seats(self, positions: Any) -> None:
        """The half of a line that starts at a seat is as heavy as its attention to the other end."""
        for (seat, other), weight in np.ndenumerate(np.zeros((0, 0)) if self.attention is None else self.attention):
            if seat != other and weight > 0.01:
                half = positions[seat], (positions[seat] + positions[other]) / 2
                width = (1 + 6 * weight) * OVERSAMPLING / self._scale
                self.path(half, width, f"#ff7f0e{int(255 * min(0.15 + 1.5 * weight, 1)):02x}")

    def picture(self, caption: str) -> Image.Image:
        small = self._image.reduce(OVERSAMPLING)
        page = Image.new("RGB", (small.width, small.height + CAPTION), "white")
        page.paste(small)
        ImageDraw.Draw(page).text((6, small.height + 4), caption, INK, font_size=12)
        return page

    def _pixels(self, points: Any) -> np.ndarray:
        return (np.asarray(points, float) - self._corner) * (self._scale, -self._scale)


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
        yield painter.picture(f"step {t}    returns  {'  '.join(f'{x:z.1f}'.removesuffix('.0') for x in shown)}")


def as_gif(pictures: Iterable[Image.Image]) -> bytes:
    frames, file = [own.quantize(64) for own in pictures], io.BytesIO()
    durations = [FRAME_MILLISECONDS] * (len(frames) - 1) + [LAST_FRAME_MILLISECONDS]
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return file.getvalue()
