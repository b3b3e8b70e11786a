"""Opens a level of an installed Melting Pot. As a script, it prints a substrate's sprites for `real_art.py`.

    python -P real_engine.py FOLDER SUBSTRATE PLAYERS

It runs in a process of its own, as it must import Melting Pot without the `__init__` that loads TensorFlow.
"""

import importlib
import json
import sys
import tempfile
import types
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from unittest import mock

# Writes a line for each image that the level defines, and for each sprite that a layer can show.
LIST_SPRITES = """
local out = assert(io.open(OUT, 'w'))
local TileSet = require('common.tile_set').TileSet
local construct = TileSet.__init__
function TileSet:__init__(world, size)
  construct(self, world, size)
  local real = self._tileSet
  self._tileSet = {real = real, setSprite = function(_, sprite)
    local values = {}
    sprite.image:clone():apply(function(value) values[#values + 1] = value end)
    local shape = sprite.image:shape()
    out:write('image\\t', sprite.name, '\\t', shape[#shape], '\\t', table.concat(values, ' '), '\\n')
    return real:setSprite(sprite)
  end}
end
function TileSet:set() return self._tileSet.real end

local Simulation, config = require('meltingpot.lua.modules.base_simulation').BaseSimulation
local worldConfig = Simulation.worldConfig
function Simulation:worldConfig()
  config = worldConfig(self)
  return config
end

local api = dofile(LEVEL .. '/init.lua')
local init = api.init
function api:init(kwargs)
  init(self, kwargs)
  for _, layer in ipairs(config.renderOrder) do out:write('layer\\t', layer, '\\n') end
  for _, pieces in ipairs{config.states, config.hits} do
    for _, piece in pairs(pieces) do
      if piece.sprite and piece.layer then out:write('member\\t', piece.layer, '\\t', piece.sprite, '\\n') end
    end
  end
  out:close()
end
return api
"""


def load_package(folder: Path) -> None:
    """Makes the package in `folder` importable as `meltingpot`, without running its `__init__`."""
    package = sys.modules["meltingpot"] = types.ModuleType("meltingpot")
    package.__path__ = [str(folder)]


def flat_settings(settings: Mapping[str, Any]) -> dict[str, str]:
    """A substrate's settings as the engine takes them, by dotted keys."""
    from ml_collections import ConfigDict

    builder = importlib.import_module("meltingpot.utils.substrates.builder")
    settings = ConfigDict(settings).unlock()
    builder.apply_prefab_overrides(settings)
    builder.maybe_build_and_add_avatar_objects(settings)
    return builder.parse_python_settings_for_dmlab2d(settings)


def open_level(flat: Mapping[str, str], lua: str) -> Any:
    """The engine, with the script `lua` around the level. That script finds the level's folder in `LEVEL`."""
    import dmlab2d
    from dmlab2d import runfiles_helper

    root = Path(sys.modules["meltingpot"].__path__[0]).parent
    level = root / flat["levelDirectory"] / flat["levelName"]
    search = f"package.path = {_quoted(f'{root}/?.lua;{level}/?.lua;')} .. package.path"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "wrapped.lua").write_text(f"local LEVEL = {_quoted(level)}\n{search}\n{lua}", encoding="utf-8")
        return dmlab2d.Lab2d(runfiles_helper.find(), {**flat, "levelDirectory": folder, "levelName": "wrapped"})


def describe(substrate: str, players: int) -> dict[str, Any]:
    """Its `images` with their channels, its `layers`, its map's `picture`, and the `stacks` of the map's letters."""
    config = importlib.import_module("meltingpot.configs.substrates").get_config(substrate)
    defaults = config.default_player_roles
    roles = [defaults[seat % len(defaults)] for seat in range(max(players, len(defaults)))]
    settings = config.lab2d_settings_builder(roles=roles, config=config)
    simulation = settings["simulation"]
    prefabs, letters = simulation["prefabs"], simulation["charPrefabMap"]
    # Every prefab once, so that all their sprites are defined. A whole map would take seconds to build.
    every = {"W": {"type": "all", "list": [name for name in prefabs if name != "avatar"]}}
    small = {**settings, "simulation": {**simulation, "map": "W", "charPrefabMap": every}}
    with tempfile.TemporaryDirectory() as folder:
        listing = Path(folder, "sprites.tsv")
        open_level(flat_settings(small), f"local OUT = {_quoted(listing)}\n{LIST_SPRITES}")
        lines = [line.split("\t") for line in listing.read_text().splitlines()]
    members = [fields for kind, *fields in lines if kind == "member"]
    order = dict.fromkeys(fields[0] for kind, *fields in lines if kind == "layer")
    return {
        "images": [[x[0], int(x[1]), list(map(int, x[2].split()))] for kind, *x in lines if kind == "image"],
        "layers": [sorted({sprite for its_layer, sprite in members if its_layer == layer}) for layer in order],
        "picture": simulation["map"].strip("\n").split("\n"),
        "stacks": {letter: list(_first_sprites(entry, prefabs)) for letter, entry in letters.items()},
    }


def describe_coins() -> dict[str, Any]:
    """Each build of Coins draws two colours of five. Here they become five players, with a coin for each."""
    colours, images = list(importlib.import_module("meltingpot.configs.substrates.coins").COIN_PALETTES), []
    for number, colour in enumerate(colours, 1):
        with mock.patch("random.sample", return_value=[colour, colours[number - 2]]):
            described = describe("coins", 2)
        names = {"Avatar1": f"Avatar{number}", colour: f"coin{number}", "Wall": "Wall"}
        for name, *image in described["images"]:
            sprite, dot, facing = name.partition(".")
            if sprite in names:
                images.append([names[sprite] + dot + facing, *image])
    players, coins = ([f"{name}{number + 1}" for number in range(len(colours))] for name in ("Avatar", "coin"))
    return described | {"images": images, "layers": [[*players, "Wall"], coins]}


def _first_sprites(entry: Any, prefabs: Mapping[str, Any]) -> Iterator[str]:
    """Those that a letter's prefabs show in their initial states. A choice among prefabs is never scenery."""
    if not isinstance(entry, str):
        for part in entry["list"] if entry["type"] == "all" else ():
            yield from _first_sprites(part, prefabs)
        return
    states = next(x["kwargs"] for x in prefabs[entry]["components"] if x["component"] == "StateManager")
    yield from (x["sprite"] for x in states["stateConfigs"] if x["state"] == states["initialState"] and x.get("sprite"))


def _quoted(text: object) -> str:
    return json.dumps(str(text), ensure_ascii=False)


if __name__ == "__main__":
    load_package(Path(sys.argv[1]))
    json.dump(describe_coins() if sys.argv[2] == "coins" else describe(sys.argv[2], int(sys.argv[3])), sys.stdout)
