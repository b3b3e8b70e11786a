"""The base of mechanisms: the joined action, payments, pauses, and players that do not know the mechanism."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.agents.bystander import fitted
from jaxmarl_social.agents.distributions import categorical
from jaxmarl_social.agents.match import Match
from jaxmarl_social.config.values import adopt_classes
from jaxmarl_social.core.built_in import WRAPPERS
from jaxmarl_social.core.metrics import as_numbers
from jaxmarl_social.envs.wrappers.gifting import Gifting
from jaxmarl_social.evaluation.evaluators import default_evaluators, measure_all
from jaxmarl_social.storage.compatibility import check_game, describe_game

pytestmark = pytest.mark.usefixtures("unoptimised")

KEY = jax.random.key(0)


class Bonfire(js.Mechanism):
    """Before every step of the game, each seat may burn 0, 1 or 2."""

    symmetric = True
    added_space = js.Discrete(choices=3)

    def initial_memory(self, key):
        return True

    def is_paused(self, memory):
        return memory

    @property
    def most_pauses(self):
        return self.env.horizon

    def legal(self, memory):
        return memory

    def settle(self, key, memory, step):
        return js.Settlement(given=step.choices, memory=~memory)


def timesteps(env, actions):
    def play(actions):
        return jax.lax.scan(lambda state, x: env.step(KEY, state, x), env.reset(KEY)[0], actions)[1]

    return jax.jit(play)(jnp.array(actions))


def test_a_gift_is_shared_by_the_others_and_reported_beside_the_games_reward():
    env = js.make("n_player_ipd", wrappers={"gifting": {"gift": 6}})
    after = timesteps(env, [[[0, 1], [0, 0], [1, 0]]])
    assert after.raw_reward[0].tolist() == [2, 2, 5] and after.reward[0].tolist() == [-4, 5, 8]
    figures = as_numbers(jax.tree.map(lambda x: x[0], after.metrics))
    assert (figures["transfers"], figures["created_reward"], figures["net_transfer_0"]) == (2, 0, -6)


def test_a_pause_holds_the_game_and_stacked_payments_add_up():
    env = Gifting(env=Bonfire(env=js.make("ipd", horizon=2)), gift=5)
    assert (env.action_space, env.horizon) == (js.Discrete(choices=(2, 3, 2)), 4)
    after = timesteps(env, [[[1, 2, 1], [0, 0, 0]]] * 4)  # Each action counts only in its own phase.
    assert after.raw_reward.tolist() == [[0, 0], [0, -3]] * 2 and after.reward.tolist() == [[-2, 0], [-5, 2]] * 2
    assert after.done.tolist() == [False, False, False, True]
    assert after.action_mask[:2, 0].sum(-1).tolist() == [[2, 1, 2], [1, 3, 1]]
    figures = as_numbers(jax.tree.map(lambda x: x.sum(0), after.metrics))
    assert (figures["transfers"], figures["created_reward"], figures["paused"]) == (2.5, -1, 0.5)


def test_in_a_continuous_game_the_choice_is_a_rounded_part():
    game = js.make("cournot")
    env = Gifting(env=game, gift=3)
    assert env.action_space == js.Box(low=(0, -0.5), high=(game.capacity, 1.5))
    after = timesteps(env, [[[1.0, 7.0], [1.0, 0.4]]])
    np.testing.assert_allclose(after.reward - after.raw_reward, [[-3, 3]], atol=1e-4)


@pytest.mark.parametrize("game", ["ipd", "kuhn", "cournot", "prisoners_buddy", "spread", "negotiation"])
def test_stacked_mechanisms_keep_their_shapes_and_every_strategy_plays(game):
    env = Gifting(env=Bonfire(env=js.make(game, wrappers=["episode_returns"])))
    state, first = jax.eval_shape(env.reset, KEY)
    agent = js.scripted_agent(env, "random")
    action = jax.eval_shape(lambda x: agent(agent.initial_memory(KEY), x)[0].sample(seed=KEY), first)
    after = jax.eval_shape(env.step, KEY, state, action)
    assert jax.tree.map(lambda x: (x.shape, x.dtype), after) == jax.tree.map(
        lambda x: (x.shape, x.dtype), (state, first)
    )


class EveryThird(js.Policy):
    """Defects in every third step, and fails on any observation but the prisoner's dilemma's."""

    def initial_memory(self, params, key, seats):
        return jnp.zeros(seats)

    def __call__(self, params, memory, obs, mask):
        defects = (memory + obs.vector @ jnp.zeros(5)) % 3 == 1
        return categorical(jnp.stack([0.5 + 0 * memory, defects], -1), mask, False, greedy=True), memory + 1


PLAIN_AGENT = js.Agent(policy=EveryThird(), seats=(0,), params=None)


def test_players_without_the_mechanisms_play_as_they_do_in_the_plain_game():
    """Both count, so both would notice a pause."""
    game = js.make("ipd", horizon=12)
    env = Gifting(env=Bonfire(env=game))

    def frames(env, agent):
        match = Match(env, [agent, js.scripted_agent(env, "gradual", [1])])
        return jax.jit(lambda: match.play_each(KEY[None], record=env.horizon).frames)()

    plain, wrapped = frames(game, PLAIN_AGENT), frames(env, fitted(PLAIN_AGENT, env))
    assert plain.action[0, :, 0].tolist() == [0, 1, 0] * 4
    np.testing.assert_array_equal(wrapped.action[0, 1::2, :, 0], plain.action[0])
    assert not wrapped.action[..., 1:].any()


def test_the_default_evaluators_trace():
    env = Gifting(env=Bonfire(env=js.make("ipd")))
    agent = fitted(PLAIN_AGENT, env).in_seats((0, 1))
    names = jax.eval_shape(lambda: measure_all(default_evaluators(env), [agent], [], KEY, False))
    assert {"self_play/transfers", "vs_always_defect/reward", "policy/CD"} <= set(names)


def test_mistakes_in_a_mechanism_are_named():
    class Forgetful(Bonfire):
        def settle(self, key, memory, step):
            return js.Settlement()

    class Analogue(Bonfire):
        added_space = js.Box(parts=1)

    with pytest.raises(js.ConfigError, match=r"Forgetful\.settle returned a memory"):
        jax.eval_shape(Forgetful(env=js.make("ipd")).reset, KEY)
    with pytest.raises(js.ConfigError, match="needs a game with continuous actions"):
        Analogue(env=js.make("ipd"))
    with pytest.raises(js.ConfigError, match="at least 2 seats"):
        js.make("ipd", wrappers={"scripted_seat": {"strategy": "grim"}, "gifting": True})


@pytest.mark.parametrize(
    ("method", "result", "message"),
    [
        ("observe", np.zeros((2, 1)), "must return a js.Observation"),
        ("observe", js.Observation(vector=np.zeros(2)), r"must give `vector` the shape \(2, features\)"),
        ("legal", np.ones(2, bool), r"must broadcast to the shape \(2, 3\)"),
        ("play", None, "must return the game's actions"),
        ("is_paused", np.zeros(2, bool), "must return one bool"),
        *(
            ("settle", js.Settlement(memory=True, metrics={name: 1.0}), f"reports the metric '{name}'")
            for name in ("reward", "transfers", "cooperation")
        ),
    ],
)
def test_a_method_that_returns_the_wrong_thing_is_named(method, result, message):
    env = type("Mine", (Bonfire,), {method: lambda *_: result})(env=js.make("ipd"))
    with pytest.raises(js.ConfigError, match=rf"Mine\.{method} {message}"):
        jax.eval_shape(lambda: env.step(KEY, env.reset(KEY)[0], np.zeros((2, 2), np.int32)))


def test_weights_are_refused_where_their_mechanisms_have_swapped_places(monkeypatch):
    """The observations are the same, so only the order tells that a gift would be burnt."""

    class Burning(js.Mechanism):
        added_space = js.Discrete(choices=2)

        def settle(self, key, memory, step):
            return js.Settlement(given=step.choices)

    monkeypatch.setattr(WRAPPERS, "_adopted", {})
    game = js.make("ipd")
    trained, swapped = Gifting(env=Burning(env=game)), Burning(env=Gifting(env=game))
    adopt_classes(trained)
    with pytest.raises(js.ConfigError, match="parts of its actions would mean something else"):
        check_game(describe_game(trained), swapped, "it")
