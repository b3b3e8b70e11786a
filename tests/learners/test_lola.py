import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.learners.lola import LOLAWeights
from tests.learners.experiments import experiment, outcome, train_and_play
from tests.learners.toy_games import Salaries

HORIZON, GAMMA, INNER_LR, REPEATS = 4, 0.9, 0.5, 16
PLAIN_STEP = {"optimizer": "sgd", "lr": 1, "max_grad_norm": None}  # which moves the weights by their gradient
ASYMMETRIC = js.make("matrix", horizon=HORIZON, payoffs=[[[3, 1], [-1, 2]], [[0, -2], [1, 0]]])
# The same static structure, so that both tables share one compiled program.
DILEMMA = jax.tree.map(lambda _: js.make("ipd").payoffs, ASYMMETRIC)


def table(random, outputs):
    shapes = {"kernel": (2, 5, outputs), "bias": (2, outputs)}
    return {"output": {name: 0.5 * random.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}}


WEIGHTS = LOLAWeights({"network": table(np.random.default_rng(0), 2)}, table(np.random.default_rng(1), 1))


def flat(actors):
    """`[..., seats, 12]`: five rows of logits, and the biases."""
    layer = actors["network"]["output"]
    return jnp.concatenate([layer["kernel"].reshape(*layer["bias"].shape[:-1], -1), layer["bias"]], -1)


@jax.jit
def sampled_gradients(learner):
    keys = jax.random.split(jax.random.key(0), REPEATS)
    state = learner.init(keys[0])._replace(weights=WEIGHTS)
    moved = jax.lax.map(lambda key: learner.step(state._replace(key=key))[0].weights.actor, keys)
    return flat(moved) - flat(WEIGHTS.actor)


@functools.partial(jax.jit, static_argnums=1)
def exact_gradients(payoffs, lookahead, inner_lr):
    def returns(weights):
        logits = weights[:, :10].reshape(2, 5, 2) + weights[:, None, 10:]
        return js.iterated_returns(payoffs, jax.nn.softmax(logits), GAMMA, HORIZON)

    def shaped_return(weights, seat):
        def opponent_step(_, weights):
            return weights.at[1 - seat].add(inner_lr * jax.grad(lambda w: returns(w)[1 - seat])(weights)[1 - seat])

        return returns(jax.lax.fori_loop(0, lookahead, opponent_step, weights))[seat]

    return jax.lax.map(lambda seat: jax.grad(shaped_return)(flat(WEIGHTS.actor), seat)[seat], jnp.arange(2))


@pytest.mark.slow
@pytest.mark.parametrize("env", [ASYMMETRIC, DILEMMA], ids=["asymmetric", "dilemma"])
@pytest.mark.parametrize("lookahead", [0, 2])
def test_the_sampled_gradient_agrees_with_the_closed_form_in_both_seats(env, lookahead):
    options = {"network": js.MLP(hidden=()), "num_envs": 4096, "gamma": GAMMA, "inner_lr": INNER_LR, "entropy": 0}
    samples = np.array(sampled_gradients(js.LOLA(env=env, lookahead=lookahead, **options, **PLAIN_STEP)))
    exact = np.array(exact_gradients(env.payoffs, lookahead, INNER_LR))
    tolerance = 5 * samples.std(0, ddof=1) / np.sqrt(REPEATS)
    assert (np.abs(samples.mean(0) - exact) <= tolerance).all()

    # The check has the power to miss the look-ahead term, or for a naive learner the whole gradient.
    without = exact_gradients(env.payoffs, lookahead, 0.0) if lookahead else 0.0
    assert (np.abs(without - exact) > 3 * tolerance).any(-1).all()


@pytest.mark.slow
def test_it_learns_to_cooperate_where_naive_learners_defect():
    config, learner, *_ = experiment("ipd_lola")
    rewards = [train_and_play(learner, config.updates, seed=seed)[1]["self_play/reward"] for seed in range(12)]
    assert np.mean(rewards) > -1.55  # Seeds end at -1.3 on average, with a spread of 0.2.
    assert outcome("ipd_lola", "algo.inner_lr=0", "updates=100")["self_play/reward"] < -1.9


def test_every_imagined_rollout_counts_as_steps():
    assert js.LOLA(env=js.make("ipd", horizon=10), num_envs=3, lookahead=2).steps_per_update == 5 * 3 * 10


def test_it_refuses_what_it_cannot_play():
    with pytest.raises(js.ConfigError, match="needs 2 seats; this game has 3"):
        js.LOLA(env=Salaries())
    with pytest.raises(js.ConfigError, match="rollout_steps: LOLA plays whole episodes"):
        js.LOLA(env=js.make("ipd", horizon=10**6))


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("seat", [0, 1])
def test_against_a_naive_learner_its_gradient_looks_ahead_and_against_a_fixed_one_it_does_not(seat):
    options = {"network": js.MLP(hidden=()), "gamma": GAMMA, "inner_lr": INNER_LR, "entropy": 0, **PLAIN_STEP}
    naive = js.OnPolicy(env=ASYMMETRIC, network=js.MLP(hidden=()))
    actor, theirs = (
        jax.tree.map(lambda x, rows=rows: x[rows], WEIGHTS.actor) for rows in (np.s_[seat, None], 1 - seat)
    )

    def check(other, lookahead):
        learners = [{"name": "lola", **options}, other]
        mixed = js.Mixed(env=ASYMMETRIC, learners=learners, seats=[[seat], [1 - seat]], num_envs=4096)
        state = jax.jit(mixed.init)(jax.random.key(0))
        own = LOLAWeights(actor, WEIGHTS.critic)
        state = state._replace(weights=(own, (state.weights[1][0]._replace(actor=theirs),)) if lookahead else own)
        keys = jax.random.split(jax.random.key(0), REPEATS)
        moved = jax.jit(lambda: jax.lax.map(lambda key: mixed.step(state._replace(key=key))[0].weights, keys))()
        samples = np.array(flat((moved[0] if lookahead else moved).actor) - flat(actor))[:, 0]
        exact, unlike = (
            np.array(exact_gradients(ASYMMETRIC.payoffs, n, INNER_LR))[seat] for n in (lookahead, 1 - lookahead)
        )
        tolerance = 5 * samples.std(0, ddof=1) / np.sqrt(REPEATS)
        assert (np.abs(samples.mean(0) - exact) <= tolerance).all() and (np.abs(unlike - exact) > 2 * tolerance).any()
        assert mixed.steps_per_update == (1 + lookahead) * 4096 * HORIZON

    check(naive, lookahead=1)
    check(js.Agent(policy=naive.policy, seats=(0,), params=theirs), lookahead=0)
