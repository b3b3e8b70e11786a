from typing import Any, NamedTuple

import distrax
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.learners.self_play import SelfPlay
from tests.learners.experiments import next_steps, train_and_play

KEY, CHOICES = jax.random.key(0), 16
TINY = {"network": js.MLP(hidden=(16,)), "lr": 0.01}


class Endless(js.Env):
    """Nothing but episodes that end at random, or at the horizon."""

    symmetric = True

    horizon: int = js.static(12)
    stop_chance: float = js.leaf(0.15)

    @property
    def action_space(self):
        return js.Discrete(choices=CHOICES)

    def reset(self, key):
        return jnp.int32(0), self.timestep(js.Observation(vector=jnp.ones((2, 1))), 0)

    def step(self, key, state, actions):
        ends = jax.random.uniform(key) < self.stop_chance
        return state + 1, self.timestep(js.Observation(vector=jnp.ones((2, 1))), state + 1, terminated=ends)


class Signature(js.Policy):
    """Plays the number that is its params, and remembers the sum of what it played."""

    def initial_memory(self, params, key, seats):
        return jnp.zeros(seats)

    def __call__(self, params, memory, obs, mask):
        return distrax.Categorical(probs=jax.nn.one_hot(jnp.full(len(mask), params), CHOICES)), memory + params


class Count(NamedTuple):
    weights: Any


class Counter(js.Learner):
    """Plays the number of its updates."""

    epsilon: float | None = js.leaf(None)

    def init(self, key):
        return Count(jnp.int32(0))

    def agent(self, state):
        return js.Agent(policy=Signature(), seats=self.seats, params=state.weights)

    def exploration(self, state):
        return self.epsilon

    def update(self, state, steps, key):
        return Count((state.weights + 1) % CHOICES), {}


def played(algorithm, updates):
    """Each field `[time, games, ...]` over all the rollouts."""

    def update(state, _):
        steps = next_steps(algorithm, state)
        return algorithm.step(state)[0], (steps.t, steps.move.action, steps.explored, steps.memories)

    rollouts = jax.jit(lambda: jax.lax.scan(update, algorithm.init(KEY), length=updates)[1])()
    return jax.tree.map(lambda x: np.asarray(x).reshape(-1, *x.shape[2:]), rollouts)


@pytest.mark.parametrize("stop_chance", [0.0, 0.15])
def test_a_snapshot_plays_a_whole_episode_from_fresh_memory_and_never_explores(stop_chance, unoptimised):
    learners = [Counter(epsilon=0.5), js.Opponents(past={"every": 1, "size": 4, "groups": 4})]
    mixed = js.Mixed(env=Endless(stop_chance=stop_chance), learners=learners, num_envs=32, rollout_steps=5)
    t, action, explored, (_, memory) = played(mixed, 15)
    theirs = action[..., 1]
    assert (theirs[1:] == theirs[:-1])[t[1:] > 0].all()
    np.testing.assert_array_equal(memory[..., 0], (t + 1) * theirs)
    assert not explored[..., 1].any() and explored[..., 0].mean() == pytest.approx(0.5, abs=0.05)
    assert len(np.unique(theirs)) > 5 and theirs[-1].min() > 3  # They keep being drawn, from the newest four.


@pytest.mark.slow
def test_a_pool_keeps_its_snapshots_through_episodes_of_random_length_and_values_them_by_their_own_critics():
    """Each stored snapshot is set to one action, and its critic to that number."""
    seen = []

    class Spy(js.GAE):
        def __call__(self, experience, carry):
            seen.append(experience)
            return super().__call__(experience, carry)

    pool = {"size": CHOICES, "every": 1000, "groups": 4, "share": 0.5}
    options = {"num_envs": 32, "rollout_steps": 5, "random_actions": 0.5, "network": js.MLP(hidden=())}
    learner = js.OnPolicy(env=Endless(), pool=pool, advantage=Spy(), **options)

    def update(state, _):
        state = learner.step(state)[0]
        return state, (seen[-1].t, seen[-1].action[..., 1], seen[-1].value[..., 1], seen[-1].next_value[..., 1])

    @jax.jit
    def play():
        state = learner.init(KEY)
        (stored,) = jax.tree.map(jnp.zeros_like, state.snapshots.stored)
        stored["network"]["output"]["bias"] = 100 * jnp.eye(CHOICES)
        stored["critic"]["value"]["output"]["bias"] = jnp.arange(CHOICES * 1.0)[:, None]
        state = state._replace(snapshots=state.snapshots._replace(stored=(stored,)), updates=jnp.int32(20_000))
        return jax.lax.scan(update, state, length=20)[1]

    t, action, value, next_value = (np.asarray(x).reshape(100, 32) for x in play())
    past = np.s_[:, :16]
    assert (action[1:] == action[:-1])[past][t[1:][past] > 0].all() and len(np.unique(action[past])) > 4
    np.testing.assert_array_equal(value[past], action[past])
    assert np.mean(next_value[past] == action[past]) > 0.8  # all but the terminations, after which it means nothing
    assert (action[1:] == action[:-1])[:, 16:].mean() < 0.2  # The other groups are plain self-play.


def test_a_population_is_drawn_by_its_weights_once_an_episode(unoptimised):
    members = [js.Agent(policy=Signature(), seats=(0,), params=jnp.int32(number)) for number in (1, 2, 3)]
    learners = [js.Opponents(members=members, weights=[3, 1, 0]), Counter(epsilon=1.0)]
    t, action, *_ = played(js.Mixed(env=Endless(), learners=learners, num_envs=512, rollout_steps=5), 6)
    theirs = action[..., 0]
    assert (theirs[1:] == theirs[:-1])[t[1:] > 0].all()
    np.testing.assert_allclose(np.bincount(theirs[t == 0], minlength=4) / (t == 0).sum(), [0, 0.75, 0.25, 0], atol=0.04)


def test_a_policy_may_keep_its_memory_beyond_an_episode(unoptimised):
    class Lasting(Signature):
        def next_episode(self, memory, fresh):
            return memory

    env, agents = Endless(), [js.Agent(policy=p, seats=(i,), params=1) for i, p in enumerate([Signature(), Lasting()])]
    steps = jax.jit(lambda: js.collect(env, agents, js.start_games(env, agents, KEY, 4), KEY, 30)[1])()
    np.testing.assert_array_equal(steps.memories[0][..., 0], steps.t + 1)
    np.testing.assert_array_equal(steps.memories[1][:, 0, 0], np.arange(1, 31))


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "learner",
    [
        {"name": "on_policy", **TINY},
        {"name": "q_learning", "gamma": 0.8, "target_rate": 0.2, "epsilon": 0.3, **TINY},
        {"name": "nfsp", "gamma": 0.8, "target_rate": 0.2, "average_lr": 0.02, "reservoir_capacity": 2000, **TINY},
        {"name": "lola", "gamma": 0.8, **TINY},
    ],
    ids=lambda learner: learner["name"],
)
def test_every_learner_finds_the_best_reply_to_a_population_from_the_second_seat(learner):
    """Cooperating pays against tit-for-tat, and not against a cooperator. The weights, which are traced, decide."""

    def cooperation(weights):
        population = js.Opponents(members=["tit_for_tat", "always_cooperate"], weights=weights)
        mixed = js.Mixed(env=js.make("ipd"), learners=[population, learner], num_envs=64)
        return train_and_play(mixed, 500)[1]["self_play/cooperation_1"]

    assert cooperation([1, 0]) > 0.8 > 0.2 > cooperation([0, 1])


@pytest.mark.slow
@pytest.mark.exhaustive
def test_two_kinds_of_learner_with_different_networks_each_learn_their_own_seat():
    env = js.make("matrix", payoffs=[[[0, 1], [0, 0]], [[1, 1], [1, 0]]])
    recurrent = js.OnPolicy(env=env, network=js.GRU(hidden=(), memory=4), advantage="alignment", gamma=0, lr=0.02)
    mixed = js.Mixed(env=env, learners=[recurrent, js.QLearning(env=env, gamma=0, **TINY)], num_envs=32)
    metrics = train_and_play(mixed, 200)[1]
    assert min(metrics["self_play/reward_0"], metrics["self_play/reward_1"]) > 0.95


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learners": ["on_policy"] * 3}, "lists 3 learners, but the game has 2 teams"),
        ({"learners": ["grim", "tit_for_tat"]}, "needs a learner"),
        ({"learners": ["on_policy", "maddpg"]}, "unknown learner that can share a game 'maddpg'"),
        ({"learners": ["lola", {"name": "on_policy", "lrr": 1}]}, "learners.1.lrr: unknown option"),
        ({"learners": ["lola", {"name": "on_policy", "minibatches": 3}]}, "learners.1.minibatches: 3 does not divide"),
        ({"learners": ["lola", "lola"], "seats": [[0], [0]]}, "seats: must divide"),
        ({"learners": ["lola", {"name": "opponents"}]}, "needs either members"),
        ({"learners": ["lola", {"name": "opponents", "members": ["grin"]}]}, "Did you mean 'grim'"),
        ({"learners": ["lola", {"name": "opponents", "members": ["grim"], "weights": [0]}]}, "at least one above 0"),
        (
            {"learners": ["lola", {"name": "opponents", "past": True}], "num_envs": 4},
            "learners.1.past.groups: 8 does not divide",
        ),
    ],
)
def test_seatings_that_cannot_work_are_refused(options, message):
    with pytest.raises(js.ConfigError, match=message):
        js.Mixed(env=js.make("ipd"), **options)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"init": lambda self, key: {"weights": 0}}, "the state of Mine must be a NamedTuple"),
        ({"agent": lambda self, state: js.scripted_agent(self.env, "random")}, r"whose seats are \(1,\)"),
        ({"update": lambda self, state, steps, key: state}, "Mine.update must return its state and a dict"),
        ({"update": lambda self, state, steps, key: (state, None)}, "Mine.update must return its state and a dict"),
        ({"update": lambda self, state, steps, key: (Count(0.5), {})}, r"Mine .* state.weights was int32\[\] and is"),
    ],
)
def test_a_learners_mistake_is_named(mistake, message):
    mixed = js.Mixed(env=Endless(), learners=["random", type("Mine", (Counter,), mistake)()], num_envs=2)
    with pytest.raises(js.ConfigError, match=message):
        jax.eval_shape(lambda: mixed.step(mixed.init(KEY)))


def test_a_metric_that_hides_another_earns_a_warning():
    mine = type("Mine", (Counter,), {"update": lambda self, state, steps, key: (state, {"reward": 1})})()
    mixed = js.Mixed(env=Endless(), learners=[mine], num_envs=2)
    with pytest.warns(UserWarning, match="two metrics are named 'reward'"):
        jax.eval_shape(lambda: mixed.step(mixed.init(KEY)))
    with pytest.raises(js.ConfigError, match=r"pass js.Mixed"):
        js.train_agents(mine)


def test_opponents_bring_neither_a_learners_training_noise_nor_their_memory_of_the_last_episode(unoptimised):
    class Primed(Signature):
        def initial_memory(self, params, key, seats):
            return jnp.full(seats, 100.0 * params)

        def next_episode(self, memory, fresh):
            return memory

    class Noisy(Counter):
        def agent(self, state):
            return js.Agent(policy=Primed(), seats=self.seats, params=state.weights)

        def behaviour(self, state):
            return (js.scripted_agent(self.env, "random", self.seats),)

    for opponents in [js.Opponents(past={"every": 1}), js.Agent(policy=Primed(), seats=(0,), params=jnp.int32(1))]:
        mixed = js.Mixed(env=Endless(), learners=[Noisy(), opponents], num_envs=16, rollout_steps=5)
        t, action, _, (_, memory) = played(mixed, 8)
        np.testing.assert_array_equal(jax.tree.leaves(memory)[-1][..., 0], (t + 101) * action[..., 1])
        assert action[..., 1].any()


def test_two_learners_with_the_same_diagnostics_get_numbers():
    learners = [{"name": "q_learning", "mixer": mixer} for mixer in ("vdn", "qmix")]
    mixed = js.Mixed(env=js.make("two_step"), learners=learners)
    assert {"q_total/1/A_0", "q_total/1/A_1"} <= set(jax.eval_shape(lambda: mixed.diagnostics(mixed.init(KEY))))


def test_a_subclass_of_an_algorithm_overrides_its_learner():
    class Greedy(js.OnPolicy):
        @property
        def policy(self):
            return super().policy.as_greedy()

    greedy = Greedy(env=js.make("ipd"))
    assert jax.eval_shape(lambda: greedy.agents(greedy.init(KEY)))[0].policy.greedy
    assert js.NFSP(env=js.make("kuhn")).average_policy.network == js.MLP()


def test_a_users_learner_may_meet_its_snapshots_in_either_seat_of_a_lopsided_game(unoptimised):
    class Mindful(Counter):
        takes_pool = True

        def update(self, state, steps, key):
            stale = steps.move.action != state.weights
            return Count(state.weights + 1), {"own": (stale & steps.current).sum(), "past": stale.sum((0, 1))}

    env = js.make("matrix", payoffs=np.arange(CHOICES**2 * 2).reshape(CHOICES, CHOICES, 2))
    with pytest.raises(js.ConfigError, match="pool: .* give it `takes_pool = True`"):
        SelfPlay.create(learner=Counter, env=env, pool=True)
    metrics = js.train_agents(
        SelfPlay.create(learner=Mindful, env=env, pool=True, num_envs=8), evaluators=[], seeds=1, updates=4
    ).rows[-1]
    assert metrics["train/own"] == 0 and metrics["train/past_0"] == metrics["train/past_1"] == 3 / 4 * 16 * 4
