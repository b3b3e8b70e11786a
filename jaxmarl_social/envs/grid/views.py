"""What lies on the map, and the planes in which each seat sees it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import look_up
from jaxmarl_social.core.errors import ConfigError, unknown
from jaxmarl_social.core.xla.fusion import materialise
from jaxmarl_social.envs.grid.geometry import Window, check_array, scattered, viewed
from jaxmarl_social.envs.grid.layout import Layout
from jaxmarl_social.envs.grid.players import Players

# The last four say which way another player faces, as the viewer sees it.
PLAYER_PLANES = ("self", "other", "facing_away", "facing_right", "facing_towards", "facing_left")
KINDS = ("plain", "owned", "worn")
MAX_BITS = 32
_MOST_TABULATED = 18  # planes, whose table has 4.7 MB


class Layer(NamedTuple):
    """One kind of thing in a grid game, and how it is drawn.

    Attributes:
        colour: written like "#2ca02c". An owned layer is drawn in its owner's colour.
        size: the share of a cell's width that it covers.
        kind: what `contents` returns for it. "plain" is bool `[cells]`. "owned" is int `[cells]`, the owner's seat or
            -1, and has the planes `my_NAME` and `their_NAME`. "worn" is bool `[seats]`, and is seen on those players.
        observed: False leaves it out of the planes, as scenery that only pictures show.
    """

    colour: str
    size: float = 1.0
    kind: Literal["plain", "owned", "worn"] = "plain"
    observed: bool = True


def plane_names(layers: Mapping[str, Layer]) -> tuple[str, ...]:
    """The engine's planes and then those of the layers. It refuses a layer that could not be shown."""
    names, taken = ["wall", *PLAYER_PLANES], {"wall", *PLAYER_PLANES}
    for name, layer in layers.items():
        _check_layer(name, layer)
        planes = [f"my_{name}", f"their_{name}"] if layer.kind == "owned" else [name]
        if shared := taken.intersection(planes):
            raise ConfigError(f"there is already a plane called {min(shared)}, so rename it.", f"layers.{name}")
        taken.update(planes)
        if layer.observed:
            names += planes
    return tuple(names)


def code_bits(layers: Mapping[str, Layer], seats: int) -> int:
    """The bits of a cell's code: one for each plane, and then the owner of each owned layer."""
    planes = plane_names(layers)
    owned = sum(layer.observed and layer.kind == "owned" for layer in layers.values())
    return len(planes) + owned * seats.bit_length()


def plane_views(
    layout: Layout,
    window: Window,
    players: Players,
    layers: Mapping[str, Layer],
    contents: Mapping[str, Any],
    planes: Sequence[str],
) -> Array:
    """bool `[seats, rows, columns, planes]`."""
    return _unpacked(plane_codes(layout, window, players, layers, contents, planes), len(planes))


def plane_codes(
    layout: Layout,
    window: Window,
    players: Players,
    layers: Mapping[str, Layer],
    contents: Mapping[str, Any],
    planes: Sequence[str],
) -> Array:
    """`[seats, rows, columns]`. Each plane is a bit of a cell's code, so that a view takes one gather."""
    seats, places = len(players.cells), window.places
    _check_contents(layers, contents, layout.size, seats)
    code = np.uint16 if code_bits(layers, seats) <= 16 else np.uint32
    bit = {name: code(1 << index) for index, name in enumerate(planes)}
    headings = players.headings.astype(code)

    on_players, on_cells = bit["other"] | bit["facing_away"] << headings, code(0)
    owner_shifts: dict[str, int] = {}
    for name, layer in layers.items():
        if not layer.observed:
            continue
        if layer.kind == "worn":
            on_players |= contents[name] * bit[name]
        elif layer.kind == "plain":
            on_cells = on_cells | contents[name] * bit[name]
        else:
            owner_shifts[name] = len(planes) + len(owner_shifts) * seats.bit_length()
            owners = (contents[name] + 1).astype(code)
            on_cells = on_cells | owners << owner_shifts[name] | (owners > 0) * bit[f"their_{name}"]
    codes = scattered(layout, players.cells, on_players) | on_cells
    seen = viewed(layout, codes, bit["wall"], players.cells, players.headings, places.reshape(-1, 2))

    for name, shift in owner_shifts.items():
        is_mine = (seen >> shift) & (2 ** seats.bit_length() - 1) == np.arange(1, seats + 1, dtype=code)[:, None]
        seen ^= is_mine * (bit[f"my_{name}"] | bit[f"their_{name}"])
    shift = planes.index("facing_away")
    facing = (seen >> shift) & 15
    others = (((facing << 4 | facing) >> headings[:, None]) & 15) << shift | seen & bit["other"]
    things = seen & (code(2 ** len(planes) - 1) ^ code(15 << shift) ^ bit["other"])
    seen = things | jnp.where((places == 0).all(-1).ravel(), bit["self"], others)
    seen = materialise(jnp.where(players.present[:, None], seen, 0), games_axis=0)
    return seen.reshape(seats, *places.shape[:2])


def _check_layer(name: str, layer: Layer) -> None:
    key = f"layers.{name}"
    if not re.fullmatch(r"\w+", name):
        raise ConfigError("needs a name of letters, digits and underscores.", key)
    if not isinstance(layer, Layer):
        raise ConfigError(f"must be a Layer, such as js.Layer('#2ca02c'); got {layer!r}.", key)
    if not re.fullmatch("#[0-9a-fA-F]{6}", str(layer.colour)):
        raise ConfigError(f"needs a colour that is written like '#2ca02c', got {layer.colour!r}.", key)
    if layer.kind not in KINDS:
        raise ConfigError(unknown("kind", layer.kind, KINDS), key)


def _check_contents(layers: Mapping[str, Layer], contents: Mapping[str, Any], cells: int, seats: int) -> None:
    """A count in place of a flag, for example, would light the planes of other layers."""
    for name, layer in layers.items():
        if name not in contents:
            raise ConfigError(f"must say where each layer is, but leaves out {name}.", "contents")
        each, size = ("seat", seats) if layer.kind == "worn" else ("cell", cells)
        dtype = np.signedinteger if layer.kind == "owned" else np.bool_
        check_array(f"contents.{name}", contents[name], each, size, dtype)


def _unpacked(codes: Array, planes: int) -> Array:
    bits = (1 << np.arange(planes)).astype(codes.dtype)
    if planes > _MOST_TABULATED:
        return codes[..., None] & bits > 0
    # A CPU copies whole rows of a table far faster than it tests single bits.
    return look_up(np.arange(2**planes, dtype=np.uint32)[:, None] & bits > 0, codes)
