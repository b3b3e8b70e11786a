"""Replays recordings of the real Melting Pot, which `python -m benchmarks.recorder` makes.

A game supplies `translate(env, recording)`: its own state for every recorded frame. `replay` then takes every step
from the recorded state with the recorded actions, under many keys.

- Every number of the next recorded state, and every reward, must come out under some key. Where the rules are
  deterministic, all keys give one result, so this is an exact replay.
- How often each field rises, falls and differs between keys must agree with the recording, within chance.
"""

import functools
import json
import math
import re

import jax
import jax.numpy as jnp
import numpy as np

import jaxmarl_social as js

BATCH, KEYS = 1024, 16  # steps in one call; tries of each step from which the rates are estimated
MOST_TRIES = 2**18  # of one step, which finds an outcome of the probability 0.00005


class Recording:
    """One episode. Frame 0 is the reset, and `actions[t]` leads from frame t to frame t + 1.

    Rows and columns are Melting Pot's, with its outer wall. Headings are 0 to 3 for north, east, south and west.
    `print(recording)` lists what it holds.

    Attributes:
        actions: `[steps, seats]`, as indices into `action_names`.
        rewards: `[frames, seats]`.
        observations: by Melting Pot's names, `[frames, seats, ...]`.
        objects: by kind and then by field, `[frames, objects]`. Every object has `row`, `column`, `heading` and `state`
            (its name), and every number that its Lua components hold, such as `Zapper._coolingTimer`. Nil is 0.
        players: `objects["players"]`, in the order of the seats. It also has `present`.
        views: the players' pixels in every seventh frame, if they were recorded with `--views`, and otherwise None.
    """

    def __init__(self, path):
        with np.load(path) as file:
            header = json.loads(file["header"].tobytes())
            arrays = _unpacked(header["shapes"], file)
        case = header["case"]
        self.name, self.substrate, self.options = path.stem, case["substrate"], case["options"]
        self.roles, self.map, self.changes = case["roles"], case["map"].split("\n"), case["changes"]
        self.action_names, self.sprite_names = header["action_names"], header["sprite_names"]
        self.actions, self.sprites, self._events = arrays["actions"], arrays["sprites"], header["events"]
        views = path.with_suffix(".views.npy")
        self.views = np.load(views) if views.exists() else None
        self.observations, self.objects = {}, {}
        for name, array in arrays.items():
            match name.split("/"):
                case ["observations", field]:
                    self.observations[field] = array
                case ["objects", kind, field]:
                    values = np.array(header["state_names"])[array] if field == "state" else array
                    self.objects.setdefault(kind, {})[field] = values
        self.rewards, self.players = self.observations.pop("REWARD"), self.objects["players"]
        self.frames = len(self.rewards)
        # A removed player goes on turning there, which nobody sees and its return undoes.
        present = self.players["present"] = self.players["present"] > 0
        last_turn = np.arange(self.frames)[:, None] - frames_since(present | np.roll(present, 1, 0))
        self.players["heading"] = np.take_along_axis(self.players["heading"], last_turn, 0)

    def __str__(self):
        lines = [f"{self.name}: {self.frames} frames", f"actions: {self.action_names}", f"sprites: {self.sprite_names}"]
        lines.append(f"observations: {list(self.observations)}")
        lines.append(f"events: {list({event['event']: event for event in self._events}.values())}")
        for kind, fields in self.objects.items():
            changing = [name for name, values in fields.items() if (values != values[0]).any()]
            lines.append(f"objects[{kind!r}]: states {np.unique(fields['state']).tolist()}, changing {changing}")
        return "\n".join(lines)

    def game(self, **options):
        """Our game of the substrate's name, with the case's options."""
        return js.make(f"melting_pot/{self.substrate}", **(self.options | options))

    def shows(self, pattern):
        """bool `[frames, rows, columns]`: where a sprite is drawn whose whole name matches. Beams are sprites too."""
        found = [bool(re.fullmatch(pattern, name)) for name in self.sprite_names]
        assert any(found), f"no sprite is called {pattern}, only {self.sprite_names}"
        return np.append(False, np.repeat(found, 4))[self.sprites].any(-1)

    def on_map(self, kind, values):
        """`[frames, rows, columns]` from `values` `[frames, objects]` of objects that never move. Elsewhere it is 0."""
        grid = np.zeros(self.sprites.shape[:3], values.dtype)
        grid[:, self.objects[kind]["row"][0], self.objects[kind]["column"][0]] = values
        return grid

    def events(self, name):
        """Each is a dict with its `frame` and Melting Pot's fields, whose players count from 1."""
        return [event for event in self._events if event["event"] == name]


def _unpacked(shapes, file):
    changes = np.zeros(sum(math.prod(shape) for form, *shape in shapes.values() if form == "whole"), np.int16)
    changes[np.cumsum(file["gaps"])] = file["changes"]
    left, arrays = {"whole": changes, "fractional": file["fractional"]}, {}
    for name, (form, *shape) in shapes.items():
        array, left[form] = np.split(left[form], [math.prod(shape)])
        arrays[name] = array.reshape(shape).cumsum(0, np.int32) if form == "whole" else array.reshape(shape)
    return arrays


def frames_since(flags):
    """For bool `[frames, ...]`: how many frames ago each was last true, counting from frame -1 if it never was."""
    frame = np.arange(len(flags)).reshape(-1, *[1] * (flags.ndim - 1))
    return frame - np.maximum.accumulate(np.where(flags, frame, -1), 0)


def first_states(env, recording):
    """The state of a reset, once for each frame, for a translation to fill in."""
    state = jax.device_get(jax.jit(lambda env: env.reset(jax.random.key(0))[0])(env))
    return jax.tree.map(lambda x: np.repeat(x[None], recording.frames, 0), state)


def conformed(env, states):
    """A translation's states, in the dtypes and shapes of the game's own."""
    shapes = jax.eval_shape(env.reset, jax.random.key(0))[0]
    return jax.tree.map(lambda x, like: np.asarray(x, like.dtype).reshape(-1, *like.shape), states, shapes)


def replay(env, recording, states, ignored=(), vectors=None, counts=None):
    """Asserts that `env` plays as the recording does.

    Args:
        states: the game's state in every frame, as one pytree of arrays `[frames, ...]`.
        ignored: the fields of the state that the recording cannot know, such as tallies, as "tally" or "players.x".
        vectors: what `obs.vector` must be, `[frames, seats, features]`.
        counts: `counts(before, after)` gives a dict of further numbers of events in one step, whose rates must agree.
            It is written in JAX, for a single game.
    """
    assert env.action_space.choices == len(recording.action_names) and env.num_agents == len(recording.roles)
    states = conformed(env, states)
    assert {len(x) for x in jax.tree.leaves(states)} == {recording.frames}, "the state needs a row for each frame"
    shown = {"reward": recording.rewards} | ({} if vectors is None else {"vector": vectors})
    recorded = _fields(states, ignored) | {name: np.asarray(x, np.float32) for name, x in shown.items()}
    steps = np.arange(recording.frames - 1)

    def rows(tree, frames):
        return jax.tree.map(lambda x: x[frames], tree)

    def attempt(frames, number):
        """Tries each of the steps from `frames` once. The padding keeps to one compiled program."""
        padded = np.resize(frames, BATCH)
        inputs = rows((states, recording.actions), padded), rows((states, recorded), padded + 1)
        return rows(jax.device_get(_attempt(env, number, *inputs, tuple(ignored), counts)), slice(len(frames)))

    missing = {name: np.ones(x[1:].shape, bool) for name, x in recorded.items()}
    tries, tallies = np.zeros(len(steps), int), []

    def note(frames, matches):
        """`frames` is sorted."""
        unique, starts, repeats = np.unique(frames, return_index=True, return_counts=True)
        tries[unique] += repeats
        for name, match in matches.items():
            missing[name][unique] &= ~np.logical_or.reduceat(match, starts)

    for number, frames in enumerate(np.split(steps.repeat(KEYS), range(BATCH, len(steps) * KEYS, BATCH))):
        matches, tally, _ = attempt(frames, number)
        note(frames, matches)
        tallies.append(tally)
    while len(pending := np.flatnonzero(np.any([x.reshape(len(x), -1).any(1) for x in missing.values()], 0))):
        # The earliest step gets as many tries again as it has had, so that a true difference is soon reported.
        number, first = number + 1, pending[0]
        frames = np.sort(
            np.resize(np.concatenate([np.full(min(tries[first], BATCH), first), pending.repeat(64)]), BATCH)
        )
        matches, _, outcomes = attempt(frames, number)
        note(frames, matches)
        if tries[first] >= MOST_TRIES and any(x[first].any() for x in missing.values()):
            raise AssertionError(_difference(recording, first, recorded, rows(missing, first), rows(outcomes, 0)))
    tally = jax.tree.map(lambda *parts: np.concatenate(parts).reshape(len(steps), KEYS), *tallies)
    for name, (ours, theirs) in tally.items():
        _assert_same_rate(f"{recording.name}: {name}", ours, theirs[:, 0])


def _fields(state, ignored):
    leaves = jax.tree.leaves_with_path(state)
    fields = {jax.tree_util.keystr(path, simple=True, separator="."): x for path, x in leaves}
    return {name: x for name, x in fields.items() if not any(f"{name}.".startswith(f"{skip}.") for skip in ignored)}


@functools.partial(jax.jit, static_argnums=(4, 5))
def _attempt(env, number, inputs, targets, ignored, counts):
    """Which recorded numbers each try gave, its counts of events beside the recording's, and its outcome."""
    (states, actions), (next_states, recorded) = inputs, targets

    def step(key, state, actions):
        state, timestep = env.step(key, state, actions)
        shown = {"reward": timestep.reward, "vector": timestep.obs.vector}
        return state, {name: x for name, x in (_fields(state, ignored) | shown).items() if name in recorded}

    def tally(before, after, outcome, other_try):
        numbers = {f"the reward of seat {seat}": reward for seat, reward in enumerate(outcome["reward"])}
        numbers["the rewards"] = outcome["reward"].sum()
        for name, old in _fields(before, ignored).items():
            same = _same(outcome[name], old)
            numbers[f"rises of {name}"] = (~same & (outcome[name] > old)).sum()
            numbers[f"falls of {name}"] = (~same & (outcome[name] < old)).sum()
            numbers[f"differences of {name} from another try"] = (~_same(outcome[name], other_try[name])).sum()
        return numbers | (counts(before, after) if counts else {})

    keys = jax.random.split(jax.random.fold_in(jax.random.key(0), number), BATCH)
    after, outcomes = jax.vmap(step)(keys, states, actions)
    # Each step's last try is the other try of them all, and so is left out of the rates.
    others = jax.tree.map(lambda x: x[KEYS - 1 :: KEYS].repeat(KEYS, 0), outcomes)
    ours = jax.vmap(tally)(states, after, outcomes, others)
    theirs = jax.vmap(tally)(states, next_states, recorded, others)
    return jax.tree.map(_same, outcomes, recorded), {name: (ours[name], theirs[name]) for name in ours}, outcomes


def _same(a, b):
    return jnp.isclose(a, b, 1e-5, 1e-6) if jnp.issubdtype(a.dtype, jnp.floating) else a == b


def _assert_same_rate(what, ours, theirs):
    """If the rules are the same, the recording is one more try of each step.

    The bound is four standard deviations, and the two largest surprises for events too rare to be normal.
    """
    tries = np.column_stack([ours[:, :-1], theirs]).astype(float)
    deviations = tries - tries.mean(1, keepdims=True)
    bound = 4 * np.sqrt(tries.var(1).sum()) + 2 * np.abs(deviations).max() + 1e-3
    expected = tries[:, :-1].mean(1).sum()
    assert abs(deviations[:, -1].sum()) <= bound, f"{what}: recorded {theirs.sum():g}, ours {expected:g} ± {bound:.2g}"


def _difference(recording, frame, recorded, missing, ours):
    actions = [recording.action_names[action] for action in recording.actions[frame]]
    lines = [f"{recording.name}: no key leads from frame {frame} to the next, with the actions {actions}."]
    for name, places in missing.items():
        for place in map(tuple, np.argwhere(places)[:8].tolist()):
            before, after = recorded[name][frame][place], recorded[name][frame + 1][place]
            lines.append(f"{name}{list(place)} goes from {before} to {after} there, and here to {ours[name][place]}.")
    players = {name: recording.players[name][frame].tolist() for name in ("row", "column", "heading", "present")}
    events = [event for event in recording._events if event["frame"] == frame + 1]
    return "\n".join([*lines, f"Players before: {players}", f"Events: {events}"])
