"""Plays one case in the real engine and stores it. `tests/reference/melting_pot.py` reads the file."""

import dataclasses
import json
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from benchmarks.recorder.engine import Engine

AHEAD = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])  # for north, east, south and west
VIEW_EVERY = 7  # frames
STEPS = ("forward", "step_right", "backward", "step_left")


@dataclasses.dataclass
class Case:
    """What to record.

    Attributes:
        roles: a list of roles, or a number of players. By default the substrate's own.
        map: a picture in the substrate's letters, with its outer wall.
        changes: arguments of its components, as `{Zapper.cooldownTime: 1}`.
        options: the options that make our game the same one. They are stored for the replay.
        weights: how often a random action is each one, by Melting Pot's names in lower case. The default is 1.
        seek: a pattern of sprite names. Players walk to the nearest such sprite.
        aim: for an action, a pattern of sprite names. A player takes it when one is at most 3 cells straight ahead.
        focus: the probability that a player aims or seeks in a step, and does not act at random.
    """

    substrate: str
    steps: int = 500
    roles: list[str] | int | None = None
    map: str | None = None
    changes: dict[str, Any] = dataclasses.field(default_factory=dict)
    options: dict[str, Any] = dataclasses.field(default_factory=dict)
    weights: dict[str, float] = dataclasses.field(default_factory=dict)
    seek: str | None = None
    aim: dict[str, str] = dataclasses.field(default_factory=dict)
    focus: float = 0.6


def read_cases() -> dict[str, Case]:
    """A case is named `SUBSTRATE-LABEL`."""
    files = sorted(Path(__file__).with_name("cases").glob("*.yaml"))
    entries = {name: keys or {} for file in files for name, keys in yaml.safe_load(file.read_text()).items()}
    return {name: Case(name.partition("-")[0], **keys) for name, keys in entries.items()}


class Players:
    """The policy of a case, which makes the events of interest frequent."""

    def __init__(self, case: Case, engine: Engine, seed: int) -> None:
        self.case, self.names, self.rng = case, engine.action_names, np.random.default_rng(seed)
        if unknown := (case.weights.keys() | case.aim.keys()) - set(self.names):
            raise ValueError(f"{case.substrate} has no action {min(unknown)}. It has {', '.join(self.names)}.")
        weights = np.array([case.weights.get(name, 1.0) for name in self.names])
        self.probs = weights / weights.sum()
        self.matches = {}
        for pattern in filter(None, [case.seek, *case.aim.values()]):
            found = [bool(re.fullmatch(pattern, name)) for name in engine.sprite_names]
            if not any(found):
                raise ValueError(f"No sprite is called {pattern}. They are: {', '.join(engine.sprite_names)}.")
            self.matches[pattern] = np.append(False, np.repeat(found, 4))

    def act(self, sprites: np.ndarray, objects: dict[int, dict[str, Any]]) -> list[int]:
        places = {pattern: np.argwhere(match[sprites].any(-1)) for pattern, match in self.matches.items()}
        players = sorted((x for x in objects.values() if x["kind"] == "players"), key=lambda x: x["seat"])
        actions = self.rng.choice(len(self.names), len(players), p=self.probs).tolist()
        for seat, player in enumerate(players):
            if self.rng.random() < self.case.focus and (name := self._purposeful(player, places)):
                actions[seat] = self.names.index(name)
        return actions

    def _purposeful(self, player: dict[str, Any], places: dict[str, np.ndarray]) -> str | None:
        here, heading = np.array([player["row"], player["column"]]), int(player["heading"])
        lane = here + np.arange(1, 4)[:, None] * AHEAD[heading]
        if aimed := [name for name, target in self.case.aim.items() if (places[target][:, None] == lane).all(-1).any()]:
            return aimed[self.rng.integers(len(aimed))]
        if self.case.seek is None:
            return None
        offsets = places[self.case.seek] - here
        offsets = offsets[offsets.any(-1)]
        if not len(offsets):
            return None
        closer = np.flatnonzero(AHEAD @ offsets[np.abs(offsets).sum(-1).argmin()] > 0)
        return STEPS[(self.rng.choice(closer) - heading) % 4]


def record(case: Case, seed: int, views: bool = False) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and the arrays. Each array has a row for every frame, but `actions` has one for every step.

    With `views` there is also an array of that name, with the players' pixels in every seventh frame.
    """
    engine = Engine(case.substrate, seed, case.roles, case.map, case.changes)
    players, objects = Players(case, engine, seed), {}
    names = ["REWARD", *engine.observation_names]
    frames, history, events, actions, pixels = [], [], [], [], []
    for frame in range(case.steps + 1):
        if frame:
            actions.append(players.act(frames[-1]["sprites"], objects))
            engine.step(actions[-1])
        objects = objects | engine.changed_objects()
        history.append(objects)
        shown = {f"observations/{name}": engine.observation(name) for name in names}
        frames.append({"sprites": engine.sprites(), **shown})
        events += [{"frame": frame, **event} for event in engine.events()]
        if views and frame % VIEW_EVERY == 0:
            pixels.append(engine.observation("RGB"))
    arrays = {name: np.stack([frame[name] for frame in frames]) for name in frames[0]}
    if views:
        arrays["views"] = np.stack(pixels)
    states = sorted({fields["state"] for objects in history for fields in objects.values()})
    header = {
        "case": dataclasses.asdict(case) | {"map": engine.picture, "roles": engine.roles},
        "action_names": engine.action_names,
        "sprite_names": engine.sprite_names,
        "state_names": states,
        "events": events,
    }
    return header, arrays | {"actions": np.array(actions, np.int8)} | _object_arrays(history, states)


def _object_arrays(history: list[dict[int, dict[str, Any]]], states: list[str]) -> dict[str, np.ndarray]:
    """`[frames, objects]` for each kind of object and each field. A field that is nil in Lua is 0."""
    first, arrays = history[0], {}
    for kind in dict.fromkeys(fields["kind"] for fields in first.values()):
        numbers = sorted((n for n in first if first[n]["kind"] == kind), key=lambda n: first[n].get("seat", n))
        table = [objects[number] for objects in history for number in numbers]
        # Most objects stay as they are in a step, and are then the same dict.
        distinct = {id(fields): fields for fields in table}
        row_of = {key: row for row, key in enumerate(distinct)}
        rows = np.array([row_of[id(fields)] for fields in table]).reshape(len(history), -1)
        for name in sorted(set().union(*distinct.values()) - {"kind"}):
            values = [states.index(x[name]) if name == "state" else x.get(name, 0) for x in distinct.values()]
            arrays[f"objects/{kind}/{name}"] = np.array(values)[rows]
    return arrays


def save(path: Path, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    """An .npz file. Whole numbers are stored as changes from frame to frame, which are mostly zero.

    Views are Melting Pot's art, and go into a file of their own, which git ignores.
    """
    if "views" in arrays:
        np.save(path.with_suffix(".views.npy"), arrays.pop("views"))
    header["shapes"], whole, fractional = {}, [], []
    for name, array in arrays.items():
        is_whole = bool((np.abs(array) < 2**14).all() and (array == np.round(array)).all())
        header["shapes"][name] = ["whole" if is_whole else "fractional", *array.shape]
        if is_whole:
            whole.append(np.diff(array.astype(np.int16), axis=0, prepend=np.int16(0)).ravel())
        else:
            fractional.append(array.astype(np.float32).ravel())
    changes = np.concatenate(whole)
    places = np.flatnonzero(changes)
    parts = {
        "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
        "gaps": np.diff(places, prepend=0).astype(np.uint32),
        "changes": changes[places],
        "fractional": np.concatenate([np.zeros(0, np.float32), *fractional]),
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_LZMA) as archive:
        for name, part in parts.items():
            with archive.open(f"{name}.npy", "w") as file:
                np.save(file, part)
