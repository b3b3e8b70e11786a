"""From pixels back to sprites, on the host. It needs no table of tiles, of which a real game can show millions."""

import functools
import itertools

import numpy as np

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs.grid.geometry import Window
from jaxmarl_social.envs.grid.pixels.art import Art, Sprite
from jaxmarl_social.envs.observation import TILE


class TileReader:
    """Finds the sprites that make a tile, by peeling off the layers from the top.

    Taking a sprite off leaves each pixel a range of values that it may have had below. An opaque pixel must match, and
    then hides anything. A stack of sprites explains a tile if black is still in every range at the bottom.
    """

    def __init__(self, art: Art) -> None:
        self._layers: list[tuple[list[Sprite], np.ndarray, np.ndarray]] = []
        for names in reversed(art.layers):
            distinct: dict[bytes, Sprite] = {}
            for name, facing in itertools.product(names, range(4)):
                if art.images[name][facing, ..., 3].any():
                    distinct.setdefault(art.images[name][facing].tobytes(), (name, facing))
            if sprites := list(distinct.values()):
                images = np.array([art.images[name][facing] for name, facing in sprites], np.int32)
                alpha = np.broadcast_to(images[..., 3:], images[..., :3].shape).reshape(len(sprites), -1)
                self._layers.append((sprites, alpha * images[..., :3].reshape(alpha.shape), 255 - alpha))
        self.sprites_in = functools.cache(self._sprites_in)

    def _sprites_in(self, tile: bytes) -> tuple[Sprite, ...]:
        """The sprites of a tile, bottom first. It names nothing that is wholly covered."""
        pixels = np.frombuffer(tile, np.uint8).astype(np.int32)
        found = self._explain(0, pixels, pixels)
        if found is None:
            raise ConfigError("shows a tile that this game's sprites cannot make. Is it another substrate?", "RGB")
        return found

    def _explain(self, depth: int, low: np.ndarray, high: np.ndarray) -> tuple[Sprite, ...] | None:
        if not low.any():
            return ()
        if depth == len(self._layers):
            return None
        if (below := self._explain(depth + 1, low, high)) is not None:
            return below
        # This inverts `blend`: 255 low <= painted + clear x below + 127 <= 255 high + 254.
        sprites, painted, clear = self._layers[depth]
        least, most = 255 * low - 127 - painted, 255 * high + 127 - painted
        for index in np.flatnonzero(((most >= 0) & (least <= 255 * clear)).all(-1)).tolist():
            divisor = np.maximum(clear[index], 1)
            next_low = np.maximum(-(-least[index] // divisor), 0)
            next_high = np.where(clear[index] > 0, np.minimum(most[index] // divisor, 255), 255)
            if (next_low <= next_high).all() and (below := self._explain(depth + 1, next_low, next_high)) is not None:
                return (*below, sprites[index])
        return None


def tile_bytes(tiles: np.ndarray) -> list[bytes]:
    """Each of `[rows, columns, 8, 8, 3]` as a key for a cache, row by row."""
    return np.ascontiguousarray(tiles).reshape(-1).view(f"V{3 * TILE * TILE}").tolist()


def beyond_the_walls(window: Window, walls: np.ndarray, blank: np.ndarray) -> np.ndarray:
    """bool `[cells of a view]`: what lies outside the map, in a game whose floor is as black as the outside.

    That is so if a rectangle round the viewer, which may reach beyond the view, is all wall, with only black past it.
    """
    rings, beyond = _rectangles(window)
    misfits = (rings & np.packbits(~walls)[:, None] | beyond & np.packbits(~blank)[:, None]).any(0)
    return np.unpackbits(np.bitwise_or.reduce(beyond[:, ~misfits], 1), count=len(walls)) > 0


@functools.cache
def _rectangles(window: Window) -> tuple[np.ndarray, np.ndarray]:
    """The cells on the edge of each rectangle, and those outside it, as packed bits `[bytes, rectangles]`."""
    ahead, right = window.places.reshape(-1, 2).T
    # An edge on the rim of the view has nothing beyond it, so each side is nearer than the rim or else out of sight.
    reaches = ([*range(1, most), most + 1] for most in (window.ahead, window.behind, window.side, window.side))
    sides = np.array(list(itertools.product(*reaches)))
    excess = (np.stack([ahead, -ahead, right, -right]) - sides[..., None]).max(1)
    return np.packbits(excess.T == 0, 0).copy(), np.packbits(excess.T > 0, 0).copy()
