"""The share of random starts from which exact gradient learners reach the stag hunt, with and without gifts.

    python -m benchmarks.gifting_basins [--starts 20000] [--store]

It is the test of Wang et al. 2021 (arXiv 2105.06593), on payoffs that are read from the wrapped game.
"""

import argparse
import itertools

import jax
import jax.numpy as jnp
import numpy as np

import jaxmarl_social as js
from benchmarks import tables
from benchmarks.reproduce import FIRST_SEED

HUNT, FORAGE = 0, 1
STEPS, START_RANGE = 500, 3.0
# By the payoff of hunting alone: the shares without and with gifts, as worked out from the authors' program's rules.
EXPECTED = {-2: (0.22, 0.33), -6: (0.07, 0.21), -10: (0.025, 0.15)}


def stag_hunt(alone: float, gifts: bool) -> js.Env:
    return js.make("stag_hunt", payoffs=[[2, alone], [1, 1]], horizon=1, wrappers={"gifting": gifts})


def normal_form(env: js.Env) -> tuple[np.ndarray, jax.Array]:
    """A seat's actions `[actions, parts]`, and seat 0's reward after gifts for each pair of them."""
    space, key = env.action_space, jax.random.key(0)
    assert isinstance(space, js.Discrete)
    actions = np.array(list(np.ndindex(space.sizes)))
    pairs = np.array(list(itertools.product(actions, repeat=2))).reshape(-1, 2, *space.shape)
    rewards = jax.jit(jax.vmap(lambda pair: env.step(key, env.reset(key)[0], pair)[1].reward[0]))(pairs)
    return actions, rewards.reshape(len(actions), -1)


@jax.jit
def ascended(payoffs: jax.Array, logits: jax.Array) -> jax.Array:
    """Both players' logits `[2, actions, starts]`, after exact gradient steps of size 1 in a symmetric game."""

    def step(_: int, logits: jax.Array) -> jax.Array:
        probs = jax.nn.softmax(logits, axis=1)
        values = (payoffs[None, :, :, None] * probs[::-1, None]).sum(2)
        return logits + probs * (values - (probs * values).sum(1, keepdims=True))

    return jax.lax.fori_loop(0, STEPS, step, logits)


def shares(env: js.Env, starts: int) -> tuple[float, float, float]:
    """The share of the starts in which both players hunt at the start and at the end, and in which one gives then."""
    actions, payoffs = normal_form(env)
    logits = np.random.default_rng(FIRST_SEED).uniform(-START_RANGE, START_RANGE, (2, len(actions), starts))
    logits[:, (actions[:, 0] == FORAGE) & ~actions[:, 1:].any(1)] = 0
    first, last = (actions[np.argmax(x, 1)] for x in (logits, ascended(payoffs, jnp.asarray(logits, jnp.float32))))
    hunting = [float((played[..., 0] == HUNT).all(0).mean()) for played in (first, last)]
    return hunting[0], hunting[1], float(last[..., 1:].any((0, 2)).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--starts", type=int, default=20_000)
    tables.add_store_option(parser)
    arguments, rows = parser.parse_args(), []
    for (alone, expected), gifts in itertools.product(EXPECTED.items(), (False, True)):
        untrained, hunting, giving = shares(stag_hunt(alone, gifts), arguments.starts)
        row = {"Hunting alone pays": str(alone), "Gift": "10" if gifts else "none", "Reach the hunt": hunting}
        rows.append(row | {"Target": expected[gifts], "Hunt before learning": untrained, "Give at the end": giving})
    tables.publish("gifting_basins", rows, arguments.store)


if __name__ == "__main__":
    main()
