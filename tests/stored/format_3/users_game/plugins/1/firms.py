"""A user's game that does not say whether it is symmetric. The stored run `users_game` was trained on it."""

import jax.numpy as jnp

import jaxmarl_social as js


@js.register("stored_firms")
class Firms(js.Env):
    num_agents: int = js.static(2)
    horizon: int = js.static(4)

    @property
    def action_space(self):
        return js.Discrete(choices=2)

    def reset(self, key):
        return self.show(jnp.int32(0), jnp.zeros(2))

    def step(self, key, state, actions):
        return self.show(state + 1, actions.astype(jnp.float32))

    def show(self, t, prices):
        reward = prices - 2 * prices * (1 - prices[::-1])
        return t, self.timestep(js.Observation(vector=jnp.stack([prices, prices[::-1]], 1)), t, reward)
