import itertools

import axelrod
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.core.arrays import stack
from jaxmarl_social.envs import env_config
from jaxmarl_social.envs.machines import find_strategy, strategy_names

IPD, MOVES = js.make("ipd"), (axelrod.Action.C, axelrod.Action.D)
VECTORS = {
    "suspicious_tit_for_tat": lambda: axelrod.MemoryOnePlayer((1, 0, 1, 0), MOVES[1]),
    "generous_tit_for_tat": axelrod.GTFT,
    "joss": axelrod.FirstByJoss,
    "firm_but_fair": axelrod.FirmButFair,
    "extort_2": axelrod.ZDExtort2,
    "generous_2": axelrod.ZDGTFT2,
    "equaliser": lambda: axelrod.MemoryOnePlayer((0.875, 0.625, 0.375, 0.125)),
}
DETERMINISTIC = {
    "suspicious_tit_for_tat": axelrod.SuspiciousTitForTat,
    "bully": axelrod.Bully,
    "alternator": axelrod.Alternator,
    "tit_for_two_tats": axelrod.TitFor2Tats,
    "two_tits_for_tat": axelrod.TwoTitsForTat,
    "soft_grudger": axelrod.SoftGrudger,
    "prober": axelrod.Prober,
    "contrite_tit_for_tat": axelrod.ContriteTitForTat,
    "gradual": axelrod.OriginalGradual,
    "soft_majority": axelrod.GoByMajority,
}


def test_all_sixteen_are_checked():
    assert (
        set(strategy_names(IPD)) - set(IPD.strategies) == {*VECTORS, *DETERMINISTIC}
        and len({*VECTORS, *DETERMINISTIC}) == 16
    )


@pytest.mark.parametrize("name", VECTORS)
def test_vectors_are_axelrods(name):
    player = VECTORS[name]()
    player.set_match_attributes(game=axelrod.Game(r=-1, s=-3, t=0, p=-2))
    theirs = [player._initial == MOVES[0], *(player._four_vector[pair] for pair in itertools.product(MOVES, MOVES))]
    np.testing.assert_allclose(find_strategy(IPD, name)[0].cooperates[:5], theirs, atol=1e-6)


@jax.jit
@lambda function: jax.vmap(jax.vmap(function, (None, 0, 0)), (0, None, None))
def intentions(agent, others, slips):
    def step(carry, own):
        dist, memory = agent(*carry)
        meant = dist.mode()[0]
        return (memory, IPD.step(None, 0, jnp.stack([meant ^ own[1], own[0]]))[1]), meant

    return jax.lax.scan(step, (agent.initial_memory(jax.random.key(0)), IPD.reset(None)[1]), (others, slips))[1]


def axelrods_intentions(kind, others, slips):
    player, other, meant = kind(), axelrod.Cooperator(), []
    for action, slip in zip(others, slips, strict=True):
        meant.append(MOVES.index(player.strategy(other)))
        player.update_history(played := MOVES[meant[-1] ^ slip], MOVES[action])
        other.update_history(MOVES[action], played)
    return meant


@pytest.mark.slow
def test_machines_play_as_axelrods_after_every_short_history_and_after_slips():
    random = np.random.default_rng(0)
    others = np.hstack([list(itertools.product((0, 1), repeat=8)), random.integers(2, size=(256, 16))])
    slips = (random.random(others.shape) < 0.2) * (np.arange(24) >= 8)
    ours = intentions(stack([js.scripted_agent(IPD, name, [0]) for name in DETERMINISTIC]), others, slips)
    for (name, kind), own in zip(DETERMINISTIC.items(), ours.tolist(), strict=True):
        assert own == [
            axelrods_intentions(kind, *pair) for pair in zip(others.tolist(), slips.tolist(), strict=True)
        ], name


def chain_rewards(first, second, noise, steps):
    """Of two machines, by the Markov chain over their states."""
    (chances, following), (other_chances, other_following) = first, second
    shares, total = {(0, 0): 1.0}, np.zeros(2)
    for _ in range(steps):
        later = {}
        for ((i, j), share), a, b in itertools.product(shares.items(), (0, 1), (0, 1)):
            own, other = (x * (1 - noise) + (1 - x) * noise for x in (chances[i], other_chances[j]))
            weight, states = (
                share * abs(a - own) * abs(b - other),
                (following[i, 2 * a + b], other_following[j, 2 * b + a]),
            )
            total += weight * IPD.payoffs[a, b]
            later[states] = later.get(states, 0) + weight
        shares = later
    return total / steps


@pytest.mark.slow
def test_noisy_payoffs_are_the_markov_chains():
    players = {name: name for name in ("generous_tit_for_tat", "extort_2", "contrite_tit_for_tat", "prober")}
    players |= {"pavlov": {"memory_one": [1, 1, 0, 0, 1]}}
    agents = {name: js.scripted_agent(IPD, own) for name, own in players.items()}
    result = js.play_tournament(js.make("ipd", horizon=40), agents, noise=0.05, episodes=2048)
    machines = [agent.params.machine for agent in agents.values()]
    exact = [chain_rewards(*pair, 0.05, 40) for pair in itertools.product(machines, machines)]
    np.testing.assert_allclose(np.stack([result.metrics["reward_0"], result.metrics["reward_1"]], 1), exact, atol=0.04)
    assert chain_rewards(machines[-1], machines[-1], 0.05, 1000)[0] == pytest.approx(-1.1355, abs=1e-3)
    assert chain_rewards(machines[0], machines[0], 0.05, 1000)[0] == pytest.approx(-1.125, abs=1e-3)


def test_zero_determinant_vectors_follow_the_payoffs():
    classic = js.make("ipd", payoffs=[[3, 0], [5, 1]])
    machine = find_strategy(classic, {"zero_determinant": {"baseline": 0, "slope": 0.5, "phi": 1 / 9}})[0]
    np.testing.assert_allclose(machine.cooperates[1:5], [8 / 9, 1 / 2, 1 / 3, 0], atol=1e-6)
    with pytest.raises(js.ConfigError, match=r"extort_2\.zero_determinant\.CC: must be at least 0"):
        js.scripted_agent(js.make("ipd", payoffs=[[30, 0], [50, 10]]), "extort_2")


@pytest.mark.parametrize(
    ("name", "player", "published"),
    [
        ("extort_2", axelrod.ZDExtort2, [8 / 9, 1 / 2, 1 / 3, 0]),
        ("generous_2", axelrod.ZDGTFT2, [1, 1 / 8, 1, 1 / 4]),
        ("equaliser", axelrod.ZDSet2, [3 / 4, 1 / 4, 1 / 2, 1 / 4]),
    ],
)
def test_zero_determinant_classics_are_the_published_ones_at_the_published_payoffs(name, player, published):
    ours = find_strategy(js.make("ipd", payoffs=[[3, 0], [5, 1]]), name)[0].cooperates[1:5]
    (theirs := player()).set_match_attributes(game=axelrod.Game())
    np.testing.assert_allclose([ours, list(theirs._four_vector.values())], [published] * 2, atol=1e-6)


def test_a_scripted_seat_plays_a_strategy_that_is_written_out():
    env = js.make("ipd", wrappers={"scripted_seat": {"strategy": {"memory_one": np.zeros(5)}}})
    paid = jax.jit(lambda env, key: env.step(key, env.reset(key)[0], jnp.zeros(1, int))[1].reward)
    assert paid(env, jax.random.key(0)).tolist() == [-3] and js.make(**env_config(env)).strategy == env.strategy


def test_noise_picks_another_legal_action():
    env = js.make("matrix", payoffs=np.arange(12).reshape(2, 3, 2), wrappers={"noise": {"chance": 0.3}})
    keys = jax.random.split(jax.random.key(0), 20000)
    paid = jax.jit(jax.vmap(lambda key: env.step(key, env.reset(key)[0], jnp.zeros(2, int))[1].raw_reward[0]))(keys)
    np.testing.assert_allclose(
        np.bincount(np.array(paid, int) // 2) / 20000, np.outer([0.7, 0.3], [0.7, 0.15, 0.15]).ravel(), atol=0.015
    )
    with pytest.raises(js.ConfigError, match="needs a game with discrete actions"):
        js.make("cournot", wrappers=["noise"])


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"start": "a", "states": {"a": {"cooperate": 1, "C": "a", "D": "b"}}}, r"states\.a\.D: unknown state 'b'"),
        (
            {"start": "a", "states": {"a": {"cooperate": 1, "C": "a", "CD": "a"}}},
            r"states\.a: has no next state after DD",
        ),
        ({"start": "b", "states": {"a": {"cooperate": 1, "C": "a", "D": "a"}}}, "start: unknown state 'b'"),
        ({"states": {"a": {"cooperate": 1, "C": "a", "D": "a"}}}, "start: is required"),
        ({"start": "a", "states": {"a": {"cooperate": 2, "C": "a", "D": "a"}}}, r"states\.a\.cooperate: must be"),
        ({"memory_one": [1, 0, 1, 0]}, "memory_one: must list five probabilities"),
        ({"memory_one": [1, 1, -0.1, 1, 0]}, r"memory_one\.CD: must be at least 0"),
        ({"start": 1, "states": {1: {}, "1": {}}}, "states: names the state '1' twice"),
        ({"memory_1": [1] * 5}, "just one of memory_one"),
    ],
)
def test_a_mistake_names_its_place(entry, message):
    with pytest.raises(js.ConfigError, match=message):
        js.scripted_agent(IPD, entry)
