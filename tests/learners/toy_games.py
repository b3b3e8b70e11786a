"""Games with known answers, each of which fails on one fault of a learner."""

import jax
import jax.numpy as jnp
import numpy as np

import jaxmarl_social as js


class Salaries(js.Env):
    """Each seat of each game draws a wage, sees it, and is paid it on every step, whatever it does.

    With a time limit its value is `wage / (1 - gamma)`, which no other seat's or game's rewards can teach.
    """

    symmetric = True

    num_agents: int = js.static(3)
    horizon: int = js.static(3)

    @property
    def action_space(self):
        return js.Discrete(choices=2)

    def reset(self, key):
        wages = jax.random.rademacher(key, (self.num_agents,), jnp.float32)
        return (wages, jnp.int32(0)), self.timestep(js.Observation(vector=wages[:, None]), 0)

    def step(self, key, state, actions):
        wages, t = state
        return (wages, t + 1), self.timestep(js.Observation(vector=wages[:, None]), t + 1, wages)


class Recall(js.Env):
    """Each seat is shown a bit at the start, and is paid 1 for repeating it on the last step."""

    symmetric = True

    horizon: int = js.static(3)

    @property
    def action_space(self):
        return js.Discrete(choices=2)

    def reset(self, key):
        bits = jax.random.bernoulli(key, shape=(2,)).astype(jnp.int32)
        return (bits, jnp.int32(0)), self.timestep(js.Observation(vector=jax.nn.one_hot(bits, 2)), 0)

    def step(self, key, state, actions):
        bits, t = state[0], state[1] + 1
        last = t == self.horizon
        return (bits, t), self.timestep(
            js.Observation(vector=jnp.zeros((2, 2))), t, last * (actions == bits), terminated=last
        )


class Bids(js.Env):
    """Three seats bid 0, 1 or 2 in two parts, and are paid their mean bid. Seat i may not bid above i.

    Every step is a time limit, so the value of the best play is `i / (1 - gamma)`.
    """

    symmetric = True

    num_agents: int = js.static(3)
    horizon: int = js.static(1)

    @property
    def action_space(self):
        return js.Discrete(choices=3, parts=2)

    def reset(self, key):
        return jnp.int32(0), self._show(0, 0.0, illegal=False)

    def step(self, key, state, actions):
        return state, self._show(1, actions.mean(-1), illegal=(actions > np.arange(3)[:, None]).any())

    def _show(self, t, reward, illegal):
        obs, mask = js.Observation(vector=jnp.eye(3)), np.tri(3, dtype=bool)[:, None]
        return self.timestep(obs, t, reward, action_mask=mask, metrics={"illegal": js.rate(illegal)})
