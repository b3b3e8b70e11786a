"""JaxMARL's games as ours, beside JaxMARL itself."""

import pickle
import sys

import distrax
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import yaml

import jaxmarl_social as js
from jaxmarl_social import evaluate, tournament, train
from jaxmarl_social.envs import env_config, with_options
from jaxmarl_social.interop.outward import peer
from jaxmarl_social.storage.migrations.configs import upgraded_config
from jaxmarl_social.storage.migrations.states import with_metrics
from tests.commands import run, run_other, start
from tests.envs.checks import played
from tests.learners.experiments import train_and_play
from tests.marks import exhaustive
from tests.saved_runs import random_agent, write_run

jaxmarl, spaces, wrappers = map(peer, ("jaxmarl", "jaxmarl.environments.spaces", "jaxmarl.wrappers.baselines"))
smax = peer("jaxmarl.environments.smax")
pytestmark = pytest.mark.filterwarnings("ignore:OvercookedV2", "ignore:scatter inputs", "ignore:max_dist_to_goal")
KEY = jax.random.key(0)


class Wages(jaxmarl.environments.MultiAgentEnv):
    """Pays each of two agents the sum of its action, for five steps. The left one is done after two."""

    def __init__(self, left=None, right=None):
        super().__init__(2)
        self.agents, self.max_steps = ["left", "right"], 5
        self.action_spaces = {"left": left or spaces.Discrete(3), "right": right or left or spaces.Discrete(3)}

    def reset(self, key):
        return dict.fromkeys(self.agents, jnp.zeros(1)), jnp.int32(0)

    def step_env(self, key, state, actions):
        paid, t = {name: jnp.sum(actions[name]).astype(jnp.float32) for name in self.agents}, state + 1
        dones = {"left": t >= 2, "right": t >= 5, "__all__": t >= 5}
        infos = {"tip": {"right": 2.0, "left": 1.0}, "more": {"reward": t, "gap": jnp.nan}, "picture": jnp.eye(3)}
        return dict.fromkeys(self.agents, jnp.ones(1) * t), t, paid, dones, infos


class Rationed(Wages):
    def get_avail_actions(self, state):
        return dict.fromkeys(self.agents, jnp.arange(3) <= state)


class Bonus(wrappers.JaxMARLWrapper):
    def step(self, key, state, actions):
        obs, state, paid, dones, infos = self._env.step(key, state, actions)
        return obs, state, {name: own + 10 for name, own in paid.items()}, dones, infos


class Generous(Wages):
    def step(self, key, state, actions):
        obs, state, paid, dones, infos = super().step(key, state, actions)
        return obs, state, {name: own + 10 for name, own in paid.items()}, dones, infos


class Idle:
    """A policy for SMAX's enemies."""

    def apply(self, params, obs):
        return distrax.Categorical(jnp.tile(params["logits"], (len(obs), 1))), None


def play(env, *moves):
    """The timesteps `[steps, ...]` of a new episode in which `moves` are played."""
    episode = jax.jit(lambda moves: jax.lax.scan(lambda *own: env.step(KEY, *own), env.reset(KEY)[0], moves)[1])
    return jax.device_get(episode(jnp.array(moves)))


SMALL = {"num_allies": 2, "num_enemies": 3, "max_steps": 20}
OPTIONS = {
    "SMAX": SMALL,
    "HeuristicEnemySMAX": SMALL,
    "LearnedPolicyEnemySMAX": SMALL | {"policy": Idle(), "params": {"logits": jnp.zeros(7)}},
    "jaxnav": {"act_type": "Discrete", "max_steps": 20, "lidar_num_beams": 8},
}
# Their `step` decides when an episode ends; these are the lengths that its time limit gives.
LENGTHS = {"coin_game": 100, "overcooked": 400, "storm": 152, "switch_riddle": 6, "jaxnav": 20, "hanabi": 1000}
NEED_MORE = ("ant", "halfcheetah", "hopper", "humanoid", "walker2d", "JaxRobotarium")


def their_rows(name, agents, obs):
    """Each agent's observation as one row."""
    if name == "storm":
        rows = [(obs["inventory"][:, seat], obs["observations"][seat]) for seat in agents]
    else:
        rows = [obs[agent] for agent in agents]
    return [jnp.concatenate([jnp.ravel(x) for x in jax.tree.leaves(row)]) for row in rows]


def their_action(space, action):
    return action if hasattr(space, "n") else space.low + (action[: space.shape[0]] + 1) / 2 * (space.high - space.low)


def side_by_side(name, ours, theirs, steps):
    """Our timesteps, and what they show for the same keys and random legal actions, from the reset on."""
    agents = theirs.agents

    def shown(obs, state):
        masks = {"hanabi": "get_legal_moves"} | dict.fromkeys(OPTIONS.keys() - {"jaxnav"}, "get_avail_actions")
        legal = getattr(theirs, masks[name])(state) if name in masks else None
        world = obs["world_state"] if name.endswith("SMAX") else None
        return {"obs": their_rows(name, agents, obs), "legal": legal, "world": world}

    def step(carry, key):
        (state, timestep), their_state = carry
        actions = ours.action_space.sample(jax.random.fold_in(key, 1), (len(agents),), timestep.action_mask)
        joint = {agent: their_action(theirs.action_space(agent), x) for agent, x in zip(agents, actions, strict=True)}
        joint = tuple(joint.values()) if name == "storm_2p" else joint
        obs, their_state, reward, dones, _ = theirs.step_env(key, their_state, joint)
        state, timestep = ours.step(key, state, actions)
        outcome = {"reward": jnp.stack([jnp.float32(reward[agent]) for agent in agents])}
        outcome["dones"] = [dones.get(agent, dones["__all__"]) for agent in [*agents, "__all__"]]
        their_state = jax.tree.map(lambda new, old: jnp.asarray(new, old.dtype), their_state, carry[1])
        return ((state, timestep), their_state), ((timestep, shown(obs, their_state)), outcome)

    first, (obs, state) = ours.reset(KEY), theirs.reset(KEY)
    later, outcomes = jax.lax.scan(step, (first, jax.tree.map(jnp.asarray, state)), jax.random.split(KEY, steps))[1]
    joined = jax.tree.map(lambda x, rest: jnp.concatenate([x[None], rest]), (first[1], shown(obs, state)), later)
    return *joined, outcomes


VARIANTS = ["storm", "storm_np", "LearnedPolicyEnemySMAX", "HeuristicEnemySMAX", "overcooked_v2"]
VARIANTS += [f"MPE_simple_facmac_{size}a_v1" for size in (3, 6, 9)]
MAIN_GAMES = [name for name in jaxmarl.registered_envs if not name.startswith(NEED_MORE) and name not in VARIANTS]


@pytest.mark.slow
@pytest.mark.parametrize("name", [*MAIN_GAMES, *exhaustive(*(name for name in VARIANTS if name != "storm"))])
def test_a_whole_episode_beside_jaxmarl(name, unoptimised):
    ours = js.from_jaxmarl(name, **OPTIONS.get(name, {}))
    theirs, steps = ours.inner, min(ours.horizon, 401)
    timesteps, shown, outcomes = jax.device_get(jax.jit(lambda: side_by_side(name, ours, theirs, steps))())
    *dones, ended = outcomes["dones"]
    assert ended.any()
    length = ended.argmax() + 1
    default = 21 if name.endswith("SMAX") else 26
    assert ours.horizon == next((x for start, x in LENGTHS.items() if name.startswith(start)), default)
    assert length == ours.horizon or timesteps.terminated[length]
    timesteps, shown = jax.tree.map(lambda x: x[: length + 1], (timesteps, shown))

    assert timesteps.done.tolist() == [False] * length + [True]
    assert timesteps.truncated[-1] == (length == ours.horizon) or name == "switch_riddle"
    np.testing.assert_allclose(timesteps.raw_reward[1:], outcomes["reward"][:length], 1e-4, 1e-4)
    for seat, agent in enumerate(theirs.agents):
        own, mask = shown["obs"][seat], timesteps.action_mask
        padded = np.pad(own, ((0, 0), (0, timesteps.obs.vector.shape[-1] - own.shape[-1])))
        np.testing.assert_allclose(timesteps.obs.vector[:, seat], padded, 1e-4, 1e-4)
        if mask is not None:
            choices = theirs.action_space(agent).n
            legal = shown["legal"][agent] if shown["legal"] else True
            assert (mask[:, seat, :choices] == legal).all() and not mask[:, seat, choices:].any()
        waits = shown["legal"][agent][1:length, -1] == 1 if name == "hanabi" else False
        assert (timesteps.active[1:length, seat] == ~(dones[seat][: length - 1] | waits)).all()
        if shown["world"] is not None:
            np.testing.assert_allclose(timesteps.critic_obs.vector[:, seat], shown["world"], 1e-4, 1e-4)


@pytest.mark.parametrize("name", [name for name in jaxmarl.registered_envs if name.startswith(NEED_MORE)])
def test_a_game_that_needs_another_package_names_it(name):
    if jaxmarl.environments.SUBMODULE_ENVIRONMENTS if "Robot" in name else jaxmarl.environments.MABRAX_AVAILABLE:
        pytest.skip("its package is installed")
    with pytest.raises(js.ConfigError, match=r"requires (brax|the jaxrobotarium package), which is not installed"):
        js.from_jaxmarl(name)


@pytest.mark.parametrize(
    ("wrap", "paid"),
    [(Bonus, [11, 12]), (wrappers.LogWrapper, [1, 2]), (lambda env: Bonus(wrappers.LogWrapper(Bonus(env))), [21, 22])],
)
def test_wrappers_are_played_and_keep_masks_and_the_last_observation(wrap, paid):
    steps = play(js.from_jaxmarl(wrap(Rationed())), *[[1, 2]] * 5)
    assert steps.reward.tolist() == [paid] * 5 and steps.obs.vector[:, 0, 0].tolist() == [1, 2, 3, 4, 5]
    assert steps.action_mask[:, 0].sum(1).tolist() == [2, 3, 3, 3, 3]
    assert steps.truncated.tolist() == [False] * 4 + [True] and not steps.terminated.any()
    assert sorted(steps.metrics) == ["info/more/gap", "info/more/reward", "info/tip"]


def test_a_step_of_its_own_is_played_and_its_hidden_end_terminates():
    steps = play(js.from_jaxmarl(Generous()), *[[1, 2]] * 5)
    assert steps.reward.tolist() == [[11, 12]] * 5 and steps.terminated[-1] and not steps.truncated.any()


def test_infos_are_metrics_and_shape_only_what_is_learned():
    env = js.from_jaxmarl(Wages(), shaping={"tip": 0.5})
    steps = play(env, *[[1, 2]] * 5)
    assert steps.reward[0].tolist() == [1.5, 3] and steps.raw_reward[0].tolist() == [1, 2]
    assert steps.metrics["info/tip"].total[0].tolist() == [1, 2] and not steps.metrics["info/more/gap"].cases.any()
    assert steps.active[:, 0].tolist() == [True, False, False, False, True]
    assert jax.tree.structure(env) == jax.tree.structure(env.replace(shaping={"tip": 2}))


def test_a_random_horizon_ends_with_the_game():
    env = js.make("jaxmarl", id=Wages(), wrappers={"random_horizon": {"between": [9, 9]}})
    assert play(env, *[[0, 0]] * 5).terminated.tolist() == [False] * 4 + [True]
    with pytest.warns(UserWarning, match="horizon=9 has no effect"):
        js.from_jaxmarl(Wages(), horizon=9)


@pytest.mark.parametrize(
    ("low", "high", "paid"),
    [
        (-np.inf, np.inf, [-3, 0.5, 3]),
        (-3.4e38, 3.4e38, [-3, 0.5, 3]),
        (5, np.inf, [5, 6.5, 9]),
        (-np.inf, 0, [-4, -0.5, 0]),
        (0, 8, [0, 6, 8]),
    ],
)
def test_continuous_actions_are_stretched_to_the_bounds_that_exist(low, high, paid):
    steps = play(js.from_jaxmarl(Wages(spaces.Box(low, high, (1,)))), *([[x], [x]] for x in (-3, 0.5, 3)))
    assert steps.reward[:, 0].tolist() == paid


def test_a_users_environment_is_symmetric_only_if_it_names_one_class_of_agents():
    class Equals(Wages):
        @property
        def agent_classes(self):
            return {"workers": self.agents}

    assert not js.from_jaxmarl(Wages(spaces.Discrete(2))).symmetric
    assert js.from_jaxmarl(Equals(spaces.Discrete(2))).symmetric
    assert js.from_jaxmarl("MPE_simple_spread_v3").symmetric


def test_a_game_of_theirs_steps_with_x64_and_strict_ranks():
    with jax.enable_x64(True), jax.numpy_rank_promotion("raise"):
        env = js.from_jaxmarl("MPE_simple_spread_v3", num_agents=2)
        timestep = jax.eval_shape(lambda: env.step(KEY, env.reset(KEY)[0], jnp.zeros(2, int))[1])
    assert timestep.obs.vector.dtype == timestep.reward.dtype == np.float32


def test_a_million_of_their_agents_are_refused():
    with pytest.raises(js.ConfigError, match=r"options\.num_agents: must be at most 1000"):
        js.from_jaxmarl("MPE_simple_spread_v3", num_agents=10**6)


def test_actions_of_several_parts_are_padded():
    env = js.from_jaxmarl(Wages(spaces.MultiDiscrete([2, 4]), spaces.MultiDiscrete([3])))
    steps = play(env, [[1, 3], [2, 3]])
    assert steps.action_mask[0].sum(-1).tolist() == [[2, 4], [3, 1]] and steps.reward.tolist() == [[4, 2]]
    assert not env.symmetric


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options", "teams"),
    [
        ("SMAX", SMALL, ((0, 1), (2, 3, 4))),
        ("HeuristicEnemySMAX", SMALL, ((0, 1),)),
        ("MPE_simple_world_comm_v3", {}, ((0, 1, 2, 3), (4, 5))),
        ("MPE_simple_tag_v3", {}, ((0, 1, 2), (3,))),
        ("hanabi", {}, ((0, 1),)),
        ("overcooked", {}, ((0, 1),)),
        ("overcooked", {"sides": [[0], [1]]}, ((0,), (1,))),
        ("coin_game", {}, ((0,), (1,))),
    ],
)
def test_teams(name, options, teams):
    assert js.from_jaxmarl(name, **options).teams == teams


@pytest.mark.slow
@pytest.mark.parametrize(("attack", "wins", "draws"), [(500, [1, 0], 0), (0.01, [0, 0], 1)])
def test_smax_is_won_by_outliving_the_other_side(attack, wins, draws, unoptimised):
    """Only the allies do damage, for which they are paid even if it is too little to win."""
    far = dict.fromkeys(["unit_type_attack_ranges", "unit_type_sight_ranges"], [99] * 6)
    scenario = smax.Scenario(jnp.array([0, 0, 1], jnp.uint8), 2, 1, False, False)
    options = {"unit_type_attacks": [attack, 0, 0, 0, 0, 0], "walls_cause_death": False, "max_steps": 60, **far}
    env = js.from_jaxmarl("SMAX", scenario=scenario, **options)
    judge = js.Evaluator.from_config({"name": "win_rate", "episodes": 4}, env=env)
    found = jax.jit(lambda key: judge([js.scripted_agent(env, "random")], key))(KEY)
    assert [found[f"vs_random/win_rate_{side}"].total for side in (0, 1)] == wins
    assert found["vs_random/draw_rate"].total == draws


@pytest.mark.slow
def test_overcooked_reports_only_soups(unoptimised):
    up, right, left, stay, use = 0, 2, 3, 4, 5
    env = js.from_jaxmarl("overcooked", shaping={"shaped_reward": 2})
    steps = play(env, *([own, stay] for own in (left, use, right, up, use)))
    assert (steps.metrics["info/shaped_reward"].total.sum(), steps.reward.sum(), steps.raw_reward.sum()) == (3, 6, 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options", "seats", "features"),
    [
        ("HeuristicEnemySMAX", {"scenario": "3m"}, 3, 75),
        ("SMAX", {"scenario": smax.map_name_to_scenario("3m"), "unit_type_health": jnp.ones(6)}, 6, 75),
        ("overcooked", {"layout": "coord_ring"}, 2, 5 * 5 * 26),
        ("overcooked", {"layout": jaxmarl.environments.overcooked_layouts["forced_coord"]}, 2, 5 * 5 * 26),
        ("overcooked", {"layout": ["WWPWWW", "OA  AO", "WBWXWW"]}, 2, 3 * 6 * 26),
        ("overcooked_v2", {"layout": jaxmarl.environments.overcooked_v2_layouts["coord_ring"]}, 2, 5 * 5 * 30),
        ("storm_2p", {"payoff_matrix": np.ones((2, 2, 2))}, 2, 256),
        ("coin_game", {"payoff_matrix": np.array([[2, 1, -3], [2, 1, -3]])}, 2, 36),
    ],
)
def test_names_arrays_and_objects_survive_a_config(name, options, seats, features):
    env = js.from_jaxmarl(name, **options)
    assert env == js.from_jaxmarl(name, **options) == js.make(**yaml.safe_load(yaml.safe_dump(env_config(env))))
    assert (env.num_agents, env.observation_space.vector.shape) == (seats, (features,))


def test_arrays_that_differ_give_other_games():
    long = np.zeros(2000)
    assert len({js.from_jaxmarl("switch_riddle").options.of({"x": x}) for x in (long, long + np.eye(2000)[999])}) == 2


def test_a_game_can_be_pickled():
    assert play(pickle.loads(pickle.dumps(js.from_jaxmarl(Wages()))), [1, 2]).reward.tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("SMAX", {"scenario": "3n"}, "options.scenario: unknown scenario '3n'. Did you mean '3m'"),
        ("SMAX", {"scenario": "3m", "num_allies": 5}, "options.num_allies: is 3 in this scenario"),
        ("overcooked", {"layout": "cramped"}, "options.layout: .* Did you mean 'cramped_room'"),
        ("overcooked", {"layout": ["WAAW", "WW"]}, "options.layout: needs rows of one length"),
        ("MPE_simple_spread_v3", {"max_step": 9}, "options.max_step: .* Did you mean 'max_steps'"),
        ("LearnedPolicyEnemySMAX", {}, "'policy' and 'params'"),
        (Wages(), {"max_steps": 9}, "options: cannot change an environment that is already made"),
        (Wages(), {"shaping": {"tips": 1}}, "shaping.tips: .* Did you mean 'tip'"),
        (Wages(), {"shaping": {"tip": "much"}}, "shaping.tip: must be a finite number"),
        (Wages(), {"sides": [[0]]}, "sides: must divide the seats"),
        (Wages(spaces.Discrete(2), spaces.Box(0, 1, (1,))), {}, "but are Box, Discrete"),
        (Rationed(spaces.Discrete(4)), {}, "masks 3 actions of an agent that has 4"),
    ],
)
def test_what_cannot_be_played_is_refused(game, options, message):
    with pytest.raises(js.ConfigError, match=message):
        js.from_jaxmarl(game, **options)


def test_earlier_runs_keep_their_game_and_their_weights():
    def upgraded(game, **env):
        config = upgraded_config({"env": {"name": "jaxmarl", "id": game, **env}, "algo": {"weights": "auto"}})
        return config["env"].get("horizon"), config["algo"]["weights"]

    assert upgraded("coin_game") == (11, "auto") and upgraded("coin_game", sides=None) == (None, "auto")
    assert upgraded("SMAX") == (None, "auto") and upgraded("SMAX", options={"num_allies": 2}) == (None, "separate")
    wanted = dict.fromkeys(["games.timestep.metrics.won.total", "games.timestep.reward"], np.ones(2))
    assert list(with_metrics({}, wanted)) == ["games.timestep.metrics.won.total"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tag", "prisoners_buddy"])
def test_our_games_come_back_the_same(name, unoptimised):
    game = js.make(name, horizon=6)
    back = js.from_jaxmarl(js.to_jaxmarl(game, extras=True))
    assert all(getattr(back, x) == getattr(game, x) for x in ("horizon", "teams", "symmetric"))
    ours, theirs = played(game, 2, 8), played(back, 2, 8)
    for field in ("reward", "active", "action_mask", "terminated", "truncated"):
        np.testing.assert_array_equal(getattr(theirs, field), getattr(ours, field))
    assert {f"info/total/{x}" for x, own in ours.metrics.items() if own.total.ndim == 2} <= set(theirs.metrics)


def test_our_games_give_jaxmarl_a_world_state_and_take_its_unsigned_actions():
    env = js.to_jaxmarl(js.make("ipd", wrappers={"random_horizon": {"between": [3, 3]}}))
    obs, state = env.step(KEY, env.reset(KEY)[1], dict.fromkeys(env.agents, jnp.uint32(1)))[:2]
    rows = env.get_world_state(state).reshape(2, -1)
    assert rows[1].tolist() == pytest.approx([*obs["agent_1"].tolist(), 1 / 3, 3, 2]) and env.max_steps == 3


@pytest.mark.slow
@pytest.mark.exhaustive
def test_our_ppo_learns_jaxmarls_simple_spread():
    env = js.make("jaxmarl", id="MPE_simple_spread_v3")
    random = played(env, games=256, steps=env.horizon)
    assert random.truncated.any(0).all() and not random.terminated.any() and env.symmetric
    learner = js.OnPolicy(env=env, network=js.MLP(hidden=(64,)), lr=3e-3, gamma=0.9, num_envs=64, minibatches=4)
    assert train_and_play(learner, 200)[1]["self_play/reward"] > 0.8 * random.reward.mean()


@pytest.mark.slow
def test_agents_that_differ_are_padded_and_an_early_end_terminates():
    env = js.make("jaxmarl", id="MPE_simple_speaker_listener_v4")
    first = jax.jit(env.reset)(KEY)[1]
    assert not env.symmetric and first.action_mask.sum(1).tolist() == [3, 5] and not first.obs.vector[0, 3:].any()
    there_and_back = js.from_jaxmarl(js.to_jaxmarl(js.make("kuhn")))
    steps = played(there_and_back)
    assert steps.terminated.mean() > 0.3 and not steps.truncated.any() and jnp.abs(steps.reward).max() == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [("env.id=MPE_simple_sprad_v3", "Did you mean 'MPE_simple_spread_v3'"), ("seeds=1", "env.id: is required")],
)
def test_bad_input(options, message, capsys):
    assert run("env=jaxmarl", options) == 2 and message in capsys.readouterr().err


def test_the_horizon_follows_changed_options():
    env = js.make("jaxmarl", id="MPE_simple_spread_v3", options={"local_ratio": 0.0})
    longer = with_options(env, {"options": {"max_steps": 40}})
    assert (env.horizon, longer.horizon, longer.options["local_ratio"]) == (26, 41, 0)


def test_a_run_folder_cannot_import_jaxmarl(tmp_path, monkeypatch, capsys):
    agent = random_agent(js.make("jaxmarl", id="MPE_simple_spread_v3"), js.MLP())
    write_run(tmp_path, [agent], "env=jaxmarl", "env.id=MPE_simple_spread_v3")
    monkeypatch.delitem(sys.modules, "jaxmarl")
    for command, *arguments in [
        (train, f"resume={tmp_path}"),
        (train, f"out={tmp_path}", "resume=auto"),
        (evaluate, f"run={tmp_path}"),
        (tournament, f"players=[{tmp_path}]"),
    ]:
        assert run_other(command, *arguments) == 2 and "--plugin jaxmarl" in capsys.readouterr().err
    assert "jaxmarl" not in sys.modules


@pytest.mark.slow
def test_the_plugin_may_start_jax_before_the_command_does(monkeypatch):
    for name in ("XLA_FLAGS", "JAX_NUM_CPU_DEVICES"):
        monkeypatch.delenv(name, raising=False)
    command = start("env=jaxmarl", "env.id=hanabu", "--plugin", "jaxmarl")
    assert "Did you mean 'hanabi'" in command.communicate()[0] and command.returncode == 2
