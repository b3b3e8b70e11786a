"""Seats share weights only where the game, or the user, says that they are alike."""

import jax
import jax.numpy as jnp
import pytest

import jaxmarl_social as js

UNEQUAL_SEATS = {"matching_pennies", "matrix", "kuhn", "leduc", "two_step", "sender_receiver", "tag", "harvest"}
UNEQUAL_SEATS |= {name for name in js.list_envs() if "_harvest__" in name}  # by their starts or their tastes


class Firms(js.Env):
    horizon: int = js.static(2)

    @property
    def action_space(self):
        return js.Discrete(choices=2)

    def reset(self, key):
        return jnp.int32(0), self.timestep(js.Observation(vector=jnp.ones((2, 1))), 0)

    def step(self, key, state, actions):
        obs = js.Observation(vector=jnp.ones((2, 1)))
        return state + 1, self.timestep(obs, state + 1, actions * jnp.array([1, -1]))


class EqualFirms(Firms):
    symmetric = True


class AnnotatedFirms(Firms):
    symmetric: bool = True


class Tax(js.Wrapper):
    pass


class EqualTax(js.Wrapper):
    symmetric = True


@pytest.mark.parametrize(
    ("env", "options", "seats"),
    [
        (Firms(), {}, [(0,), (1,)]),
        (Firms(), {"weights": "shared"}, [(0, 1)]),
        (EqualFirms(), {}, [(0, 1)]),
        (AnnotatedFirms(), {}, [(0, 1)]),
        (Tax(env=EqualFirms()), {}, [(0,), (1,)]),
        (EqualTax(env=EqualFirms()), {}, [(0, 1)]),
        (EqualTax(env=Firms()), {}, [(0,), (1,)]),
    ],
)
def test_who_shares_weights(env, options, seats):
    ppo = js.OnPolicy(env=env, num_envs=2, network=js.MLP(hidden=()), **options)
    agents = jax.eval_shape(lambda ppo: ppo.agents(ppo.init(jax.random.key(0))), ppo)
    assert [agent.seats for agent in agents] == seats


def test_the_built_in_games_and_wrappers_declare_it():
    assert {name for name in js.list_envs() if not js.make(name).symmetric} == UNEQUAL_SEATS
    wrappers = dict.fromkeys(["rusp", "noise", "inequity_aversion", "svo", "reward_exchange", "summed_rewards"], True)
    wrappers |= {
        "random_horizon": {"stop_chance": 0.1},
        "scripted_seat": {"strategy": "grim"},
        "groups": {"seats": [[0, 1]]},
    }
    assert js.make("n_player_ipd", wrappers=wrappers).symmetric
