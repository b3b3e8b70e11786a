"""One of our agents as a policy of the real Melting Pot. It imports nothing of Melting Pot's, and so no TensorFlow."""

import functools
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from flax.errors import FlaxError
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.core.built_in import GAMES
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import checked_argument
from jaxmarl_social.core.registry import BUILT_IN
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.commons.cleanup import CleanUp
from jaxmarl_social.envs.grid import GridGame
from jaxmarl_social.envs.grid.layout import FLOOR
from jaxmarl_social.envs.grid.pixels.art import as_tiles, number_in
from jaxmarl_social.envs.grid.pixels.camera import camera_of, checked_substrate
from jaxmarl_social.envs.grid.pixels.reading import TileReader, beyond_the_walls, tile_bytes
from jaxmarl_social.envs.melting_pot.coins import Coins
from jaxmarl_social.envs.melting_pot.in_the_matrix import InTheMatrix
from jaxmarl_social.envs.observation import TILE, Observation

# The observations that make up `obs.vector`, in this order, of which each substrate has some.
INTERACTION, ROBBED = "INTERACTION_INVENTORIES", "MISMATCHED_COIN_COLLECTED_BY_PARTNER"
NUMBERS = ("READY_TO_SHOOT", "INVENTORY", INTERACTION, ROBBED)


class PolicyState(NamedTuple):
    key: Array  # the data of a key
    memory: Any  # the agent's
    clean_cooldown: Any  # in Clean Up, which does not show it
    colour: int  # the number of the player's own sprite, by which it knows what it owns


class View(NamedTuple):
    """A frame, read. It is made in NumPy, and then traced."""

    codes: Any  # [rows, columns], as a `Tileset` takes them
    players: Any  # likewise
    pixels: Any  # for an agent that was trained on the frame's own tiles
    numbers: Any
    present: Any


class MeltingPotPolicy:
    """Has the methods of `meltingpot.utils.policies.policy.Policy`. `to_melting_pot` describes the arguments.

    Args:
        tiles: whose tiles the frames are made of. With "own" it plays from our own `observe="rgb"`.
    """

    def __init__(self, agent: Agent, env: Env, seat: int | None, seed: int | None, tiles: str = "melting_pot") -> None:
        self.game = game = _checked_game(env)
        if not isinstance(agent, Agent):
            raise ConfigError(f"must be an Agent, as load_agent or scripted_agent gives; got {agent!r}.", "agent")
        self.seat = agent.seats[0] if seat is None else checked_argument("seat", seat, int, at_least=0)
        if self.seat >= game.num_agents:
            raise ConfigError(f"must be below {game.num_agents}, the game's number of seats, got {seat}.", "seat")
        self.agent = agent.in_seats([self.seat])
        self._rng = np.random.default_rng(None if seed is None else checked_argument("seed", seed, int, at_least=0))
        self._camera = camera_of(game, game.layout, tiles)
        self._target = game.camera if game.shows_pixels else self._camera
        self._repaints = game.shows_pixels and game.tiles == tiles
        self._reader = TileReader(self._camera.tileset.art)
        self._meaning, self._repainted = functools.cache(self._meaning_of), functools.cache(self._repaint)
        self._act = jax.jit(self._choose)
        self._check_agent(env)
        if interface := sys.modules.get("meltingpot.utils.policies.policy"):
            interface.Policy.register(type(self))

    def initial_state(self) -> PolicyState:
        """Each call takes a fresh key, or players who share this policy would act in step."""
        key, memory_key = self._rng.integers(2**32, size=(2, 2), dtype=np.uint32)
        return PolicyState(jnp.asarray(key), self.agent.initial_memory(_as_key(memory_key)), np.int32(0), 1)

    def step(self, timestep: Any, prev_state: PolicyState) -> tuple[int, PolicyState]:
        """One player's action for its `dm_env.TimeStep`, and its next state."""
        view, colour = self.read(self._completed(timestep), prev_state.colour)
        action, (key, memory, clean_cooldown) = self._act(view, prev_state[:-1])
        return int(action), PolicyState(key, memory, clean_cooldown, colour)

    def close(self) -> None:
        """It holds nothing that needs closing."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def read(self, observation: Mapping[str, Any], colour: int) -> tuple[View, int]:
        """What a player's observations show, and its colour. A beam may cover that, so the last one is passed in."""
        tileset, is_viewer = self._camera.tileset, self._camera.is_viewer
        frame, shape = np.asarray(observation["RGB"]), (*(TILE * side for side in is_viewer.shape), 3)
        if frame.shape != shape or frame.dtype != np.uint8:
            wanted = f"uint8 {list(shape)}, as in {self.game.substrate}"
            raise ConfigError(f"must be {wanted}, got {frame.dtype} {list(frame.shape)}.", "RGB")
        tiles = tile_bytes(as_tiles(frame))
        for name, _ in self._reader.sprites_in(tiles[is_viewer.argmax()]):
            colour = number_in(name, tileset.art.legend.player) or colour
        codes, players, blank = np.array([self._meaning(tile, colour) for tile in tiles]).T
        if blank.any() and not blank.all():
            walls = codes & tileset.bits(["wall"]) > 0
            outside = beyond_the_walls(self.game.window, walls, blank > 0) if self._has_black_floor else blank
            codes = codes | outside * tileset.bits(["wall"])
        pixels = None
        if self._repaints:
            painted = np.array([self._repainted(tile, colour) for tile in tiles])
            pixels = painted.reshape(*is_viewer.shape, TILE, TILE, 3).swapaxes(1, 2).reshape(shape)
        shown = [np.ravel(observation[name]) for name in NUMBERS if name in observation]
        numbers = np.concatenate([np.zeros(0), *shown], dtype=np.float32)
        codes, players = (x.reshape(is_viewer.shape).astype(np.int32) for x in (codes, players))
        return View(codes, players, pixels, numbers, not blank.all()), colour

    def observation(self, view: View, clean_cooldown: Array) -> Observation:
        """What the agent's own game would show its seat."""
        game, tileset, vector = self.game, self._target.tileset, view.numbers
        if isinstance(game, CleanUp):
            vector = jnp.append(vector, game.clean_beam.readiness(clean_cooldown))
        if vector.shape != game.observation_space.vector.shape:
            raise ConfigError(f"does not hold the numbers that {game.substrate} shows beside RGB.", "observation")
        planes = self._camera.unpacked(view.codes, view.present)
        if not game.shows_pixels:
            image = jnp.stack([planes[name] for name in game.planes], -1)
        elif view.pixels is not None:
            image = view.pixels
        else:
            scenery = jnp.where(planes["wall"], tileset.outside, tileset.scenery_of[FLOOR])
            backdrops = 4 * jnp.where(view.present, scenery, tileset.blank)
            players = jnp.where(planes["self"], 1 + 4 * tileset.as_viewer[self.seat], view.players)
            image = self._target.pixels(backdrops[None], view.codes[None], players[None])[0]
        return Observation(view.present * vector, image)

    def _completed(self, timestep: Any) -> Mapping[str, Any]:
        """A player's observations, with stand-ins for the two that Melting Pot's scenarios withhold."""
        observation = timestep.observation
        if isinstance(self.game, Coins) and ROBBED not in observation:
            return {**observation, ROBBED: (timestep.reward or 0) < 0}  # Only a theft makes a reward negative.
        if isinstance(self.game, InTheMatrix) and INTERACTION not in observation:
            return {**observation, INTERACTION: np.full(4, -1)}  # as in a step without an interaction
        return observation

    def _choose(self, view: View, state: tuple[Array, Any, Array]) -> tuple[Array, tuple[Array, Any, Array]]:
        key_data, memory, cooldown = state
        key, action_key = jax.random.split(_as_key(key_data))
        obs = jax.tree.map(lambda x: x[None], self.observation(view, cooldown))
        mask = jnp.ones((1, len(self.game.action_names)), bool)
        distribution, memory = self.agent.policy(self.agent.params, memory, obs, mask)
        action = distribution.sample(seed=action_key)[0]
        if isinstance(self.game, CleanUp):
            cooldown = self.game.clean_beam.trigger(action == self.game.action("clean"), cooldown, view.present)[1]
        return action, (jax.random.key_data(key), memory, cooldown)

    def _meaning_of(self, tile: bytes, colour: int) -> tuple[int, int, bool]:
        """The tile's code, the other player on it as the agent's own tiles number it, and whether it is black."""
        tileset, sprites, seats = self._camera.tileset, self._reader.sprites_in(tile), self.game.num_agents
        legend, code, player = tileset.art.legend, 0, 0
        for name, facing in sprites:
            code |= tileset.code_of((name, facing), 1 if legend.viewer else colour)
            if legend.is_player(name):
                seat = ((number_in(name, legend.player) or 1) - 1) % seats
                player = 1 + 4 * self._target.tileset.as_seen[(seat + (seat == self.seat)) % seats] + facing
        return int(tileset.without_hidden(np.array(code))), int(player), not sprites

    def _repaint(self, tile: bytes, colour: int) -> np.ndarray:
        """The tile as our game paints it. That is the same tile, but where players' colours say who owns what."""
        tileset = self._camera.tileset
        legend, scenery, kept = tileset.art.legend, set().union(*tileset.sceneries), []
        for name, facing in self._reader.sprites_in(tile):
            if ours := name if name in scenery else legend.as_painted(name, 1 if legend.viewer else colour):
                kept.append((ours, facing))
        return tileset.art.paint(kept)

    @functools.cached_property
    def _has_black_floor(self) -> bool:
        tileset = self._camera.tileset
        return any(not tileset.art.paint((name, 0) for name in x).any() for x in tileset.sceneries[: tileset.outside])

    def _check_agent(self, env: Env) -> None:
        """Traces it on one observation, so that an agent of another game is refused at once."""
        obs = jax.tree.map(lambda x: jax.ShapeDtypeStruct((1, *x.shape), x.dtype), env.observation_space)
        mask, agent = jnp.ones((1, len(self.game.action_names)), bool), self.agent
        try:
            jax.eval_shape(
                lambda obs: agent.policy(agent.params, agent.initial_memory(jax.random.key(0)), obs, mask)[1], obs
            )
        except (TypeError, ValueError, AttributeError, FlaxError) as error:
            raise ConfigError("cannot play `env`, which must be the game that it was trained on.", "agent") from error


def _checked_game(env: Env) -> GridGame:
    with within("env"):
        game = getattr(env, "game", None)
        if not isinstance(game, GridGame):
            raise ConfigError(f"must be one of Melting Pot's games, such as make('melting_pot/coins'); got {env!r}.")
        original: Any = GAMES[f"{BUILT_IN}melting_pot/{checked_substrate(game)}"]()
        if game.window != original.window:
            raise ConfigError(f"has the view {game.window}, but Melting Pot shows {original.window}.")
        shapes = [jax.tree.map(np.shape, x.observation_space) for x in (env, game)]
        if shapes[0] != shapes[1] or env.action_space != original.action_space:
            raise ConfigError("has observations or actions that Melting Pot lacks, such as those of a wrapper.")
    return game


def _as_key(data: Any) -> Array:
    return jax.random.wrap_key_data(data, impl="threefry2x32")
