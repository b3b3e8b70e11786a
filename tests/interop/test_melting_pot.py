"""The adapter to Melting Pot, on frames of our own tiles. `tests/reference/test_pixels.py` gives it recorded ones."""

import abc
import sys
import types

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.agents.network_policy import NetworkPolicy
from jaxmarl_social.envs.grid.geometry import Window
from jaxmarl_social.envs.grid.pixels.reading import beyond_the_walls
from jaxmarl_social.interop.as_melting_pot import MeltingPotPolicy

OPTIONS = {"map": "small", "num_agents": 3, "growth": 1.0, "barren_at": 2.0}


def network_agent(env, network):
    """Untrained, but with weights so large that what it does depends on all that it sees."""
    policy = NetworkPolicy(network=network.fitted_to(env.observation_space), action_space=env.action_space, greedy=True)
    params = jax.jit(lambda key: jax.tree.map(lambda x: 3 * x, policy.init(key, env.observation_space)))
    return js.Agent(policy=policy, seats=tuple(range(env.num_agents)), params=params(jax.random.key(0)))


def adapted(agent, env, seat=None, seed=0):
    return MeltingPotPolicy(agent, env, seat, seed, tiles="own")


def timestep_of(obs, seat):
    return types.SimpleNamespace(observation={"RGB": obs.image[seat], "READY_TO_SHOOT": obs.vector[seat, 0]})


@pytest.mark.slow
@pytest.mark.parametrize("observe", ["planes", "rgb"])
def test_a_recurrent_agent_acts_as_in_its_own_game(observe):
    """Gift Refinements' tokens are never wholly covered without a beam, so its pixels show all that its planes do."""
    env = js.make("melting_pot/gift_refinements", map="small", num_agents=3, observe=observe)
    agent = network_agent(env, js.GRU(hidden=(8,), memory=4))

    def step(carry, key):
        state, timestep, memory = carry
        distribution, memory = agent(memory, timestep)
        shown = env.replace(observe="rgb").observation(state), distribution.sample(seed=key)
        return (*env.step(key, state, jax.random.randint(key, (3,), 0, 7)), memory), shown

    keys = jax.random.split(jax.random.key(0), 60)
    play = jax.jit(lambda: jax.lax.scan(step, (*env.reset(keys[0]), agent.initial_memory(keys[0])), keys)[1])
    (frames, actions), policy = jax.device_get(play()), adapted(agent, env, seat=1)
    state, taken = policy.initial_state(), []
    for image, vector in zip(frames.image[:, 1], frames.vector[:, 1], strict=True):
        observation = {"RGB": image, "READY_TO_SHOOT": vector[0], "INVENTORY": vector[1:], "COLLECTIVE_REWARD": 0.0}
        action, state = policy.step(types.SimpleNamespace(observation=observation), state)
        taken.append(action)
    assert taken == actions[:, 1].tolist() and len(set(taken)) > 1


@pytest.mark.slow
def test_a_scripted_cleaner_plays_and_the_adapter_keeps_its_hidden_cooldown():
    env, in_pixels = js.make("cleanup", **OPTIONS), js.make("cleanup", **OPTIONS, observe="rgb")
    policy, step = adapted(js.scripted_agent(env, "always_cooperate"), env), jax.jit(in_pixels.step)
    states, (state, timestep) = [policy.initial_state() for _ in range(3)], jax.jit(in_pixels.reset)(jax.random.key(0))
    cleaned = 0
    for key in jax.random.split(jax.random.key(1), 40):
        obs = jax.device_get(timestep.obs)
        actions, states = zip(*(policy.step(timestep_of(obs, seat), states[seat]) for seat in range(3)), strict=True)
        state, timestep = step(key, state, np.array(actions))
        assert [int(x.clean_cooldown) for x in states] == state.river.cooldowns.tolist()
        cleaned += np.sum(timestep.metrics["cleaned"].total)
    assert cleaned >= 3


def test_it_is_a_policy_whose_players_draw_apart_and_whose_steps_are_pure(monkeypatch):
    interface = types.SimpleNamespace(Policy=abc.ABCMeta("Policy", (), {}))
    monkeypatch.setitem(sys.modules, "meltingpot.utils.policies.policy", interface)
    env = js.make("harvest", map="small", num_agents=2)
    removed = types.SimpleNamespace(observation={"RGB": np.zeros((88, 88, 3), np.uint8), "READY_TO_SHOOT": 0.0})
    with adapted(js.scripted_agent(env, "random"), env) as policy:
        states = [policy.initial_state() for _ in range(20)]
        first, again = ([policy.step(removed, state)[0] for state in states] for _ in range(2))
    assert isinstance(policy, interface.Policy)
    assert first == again and len(set(first)) > 3 and {type(action) for action in first} == {int}


@pytest.mark.parametrize(
    ("name", "permitted", "reward", "numbers"),
    [
        ("coins", {}, 1.0, [0]),
        ("coins", {}, -1.0, [1]),
        (
            "stag_hunt_in_the_matrix__repeated",
            {"READY_TO_SHOOT": 0.5, "INVENTORY": [1, 2]},
            0.0,
            [0.5, 1, 2, *[-1] * 4],
        ),
    ],
)
def test_it_plays_without_the_observations_that_scenarios_withhold(name, permitted, reward, numbers):
    env = js.make(f"melting_pot/{name}", map="small")
    policy, seen = adapted(js.scripted_agent(env, "random"), env), []

    def act(view, state):
        seen.append(view.numbers.tolist())
        return 0, state

    policy._act, frame = act, np.zeros([8 * side for side in env.observation_space.image.shape[:2]] + [3], np.uint8)
    policy.step(types.SimpleNamespace(observation=permitted | {"RGB": frame}, reward=reward), policy.initial_state())
    assert seen == [numbers] and env.observation_space.vector.shape == (len(numbers),)


def test_the_outside_is_told_from_a_black_floor_by_the_walls_round_it():
    def outside(*rows):
        cells = np.array(list("".join(rows)))
        found = beyond_the_walls(Window(3, 1, 2), cells == "W", cells == ".")
        return ["".join(row) for row in np.where(found, "#", cells).reshape(5, 5)]

    assert outside(".....", ".WWWW", ".W...", ".Wo..", ".W...") == ["#####", "#WWWW", "#W...", "#Wo..", "#W..."]
    for inner in [(".....", ".WWWW", ".....", "..o..", "....."), ("..A..", "WWWWW", ".....", "..o..", ".....")]:
        assert outside(*inner) == list(inner)


@pytest.mark.slow
def test_what_cannot_play_there_is_refused():
    env = js.make("harvest", map="small", num_agents=2)
    agent = js.scripted_agent(env, "random")
    stranger = network_agent(js.make("ipd"), js.MLP(hidden=(2,)))
    for arguments, problem in [
        ((agent, js.make("ipd")), "env: must be one of Melting Pot's games"),
        ((agent, env.replace(ahead=8, behind=2)), "env: has the view"),
        ((agent, js.make("harvest", map="small", num_agents=2, wrappers=["rusp"])), "env: has observations or actions"),
        (("pretrained/harvest_ppo", env), "agent: must be an Agent"),
        ((stranger, env), "agent: cannot play `env`"),
        ((agent, env, 2), "seat: must be below 2"),
    ]:
        with pytest.raises(js.ConfigError, match=problem):
            adapted(*arguments)
    policy = adapted(agent, env)
    for observation, problem in [
        ({"RGB": np.zeros((40, 40, 3), np.uint8)}, r"RGB: must be uint8 \[88, 88, 3\]"),
        ({"RGB": np.full((88, 88, 3), 7, np.uint8)}, "RGB: shows a tile that"),
        ({"RGB": np.zeros((88, 88, 3), np.uint8)}, "observation: does not hold the numbers"),
    ]:
        with pytest.raises(js.ConfigError, match=problem):
            policy.step(types.SimpleNamespace(observation=observation), policy.initial_state())
