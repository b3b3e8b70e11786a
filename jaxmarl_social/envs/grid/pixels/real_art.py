"""Melting Pot's sprites, read from the user's own copy of it. None of its art is part of this package."""

import functools
import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs.grid.pixels.art import Art
from jaxmarl_social.envs.grid.pixels.legends import LEGENDS
from jaxmarl_social.envs.observation import TILE

MOST_COLOURS = 16  # of players; further seats wear them again


@functools.cache
def real_art(substrate: str, seats: int) -> Art:
    """Asks the real engine for the substrate's sprites, which takes about a second."""
    script = Path(__file__).with_name("real_engine.py")
    command = [sys.executable, "-P", str(script), _package_folder(), substrate, str(min(seats, MOST_COLOURS))]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        reason = done.stderr.strip().rpartition("\n")[2]
        raise ConfigError(f"Melting Pot could not build {substrate} to give its sprites: {reason}")
    described, legend = json.loads(done.stdout), LEGENDS[substrate]

    images: dict[str, np.ndarray] = {}
    for full_name, channels, values in described["images"]:
        name, _, facing = full_name.partition(".")
        image = images.setdefault(name, np.full((4, TILE, TILE, 4), 255, np.uint8))
        facings = image["NESW".index(facing)][None] if facing else image
        facings[..., :channels] = np.reshape(values, (-1, TILE, TILE, channels))
    layers = tuple(
        (*(name for name in layer if name in images), *(legend.stand_ins if legend.player.format(1) in layer else ()))
        for layer in described["layers"]
    )
    # A substrate without a floor leaves the space undefined.
    stacks = {" ": ()} | {letter: tuple(stack) for letter, stack in described["stacks"].items()}
    return Art(legend, images, layers, tuple(described["picture"]), stacks)


def _package_folder() -> str:
    """Finds the package without importing it, which would load TensorFlow."""
    if "meltingpot" in sys.modules:
        return sys.modules["meltingpot"].__path__[0]
    spec = importlib.util.find_spec("meltingpot")
    if spec is None or spec.origin is None:
        raise ConfigError(
            "needs Melting Pot's sprites, but there is no package meltingpot. "
            "Install it, or put a checkout on PYTHONPATH and install dmlab2d."
        )
    return str(Path(spec.origin).parent)
