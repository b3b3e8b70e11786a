"""Payoff tables in other programs' forms, and for more than two players."""

import itertools

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.envs import env_config, with_options
from jaxmarl_social.evaluation.best_response import has_exact_reply

pytestmark = [pytest.mark.usefixtures("unoptimised"), pytest.mark.filterwarnings("error::UserWarning")]

KEY = jax.random.key(0)
ROW, COLUMN = np.array([[4, 0], [6, 1]]), np.array([[3, 7], [-1, 2]])
PAIRS = [[[4, 3], [0, 7]], [[6, -1], [1, 2]]]
HEAD = 'NFG 1 R "mine" { "row" "column" } '
NFG = HEAD + "{ 2 2 }\n\n4 3 6 -1 0 7 1 2\n"
# Each cooperator pays 3 to give everybody 2.
PUBLIC_GOODS = [[2 * (3 - sum(cell)) - 3 * (1 - own) for own in cell] for cell in np.ndindex(2, 2, 2)]


def table(**options):
    return js.make("matrix", **options).payoffs.tolist()


def after(env, actions):
    return jax.jit(jax.vmap(lambda own: env.step(KEY, env.reset(KEY)[0], own)[1]))(np.array(actions))


@pytest.mark.parametrize(
    "options",
    [
        {"player_payoffs": (ROW, COLUMN)},
        {"player_payoffs": [ROW.tolist(), COLUMN.tolist()], "num_agents": 2},
        {"payoffs": [[4, 3], [0, 7], [6, -1], [1, 2]]},
        {"payoffs": NFG},
        {"payoffs": np.array(PAIRS)},
        {"payoffs": PAIRS, "player_payoffs": (ROW, COLUMN)},
    ],
)
def test_every_form_gives_the_same_config(options):
    config = env_config(js.make("matrix", **options))
    assert config == {"name": "matrix", "num_agents": 2, "horizon": 16, "payoffs": PAIRS, "wrappers": {}}
    assert env_config(js.make(**config)) == config


@pytest.mark.parametrize("tables", [(ROW, COLUMN), np.ones((2, 3, 3)), np.ones((3, 2, 2, 2)), [np.ones((3, 3, 3))] * 3])
def test_one_table_for_each_player_is_not_read_as_cells(tables):
    with pytest.raises(js.ConfigError, match="each player.*player_payoffs"):
        js.make("matrix", payoffs=tables)


@pytest.mark.parametrize("second", [ROW.T, -ROW, ROW], ids=["symmetric", "zero-sum", "common"])
def test_a_table_that_fits_both_forms_keeps_its_meaning_with_a_warning(second):
    with pytest.warns(UserWarning, match="player_payoffs"):
        assert table(payoffs=np.stack([ROW, second])) == [ROW.tolist(), second.tolist()]
    assert table(payoffs=np.stack([ROW, second], -1))[1][0] == [6, second[1, 0]]


def test_the_table_can_be_changed_in_either_form():
    env = with_options(js.make("ipd"), {"player_payoffs": (ROW, COLUMN)})
    assert env.payoffs.tolist() == PAIRS and env.replace(payoffs=PUBLIC_GOODS).num_agents == 3
    with pytest.warns(UserWarning, match="in place of payoffs"):
        assert env.replace(player_payoffs=(COLUMN, ROW)).payoffs[0, 0].tolist() == [3, 4]
    traced = jax.jit(lambda row: js.make("matrix", player_payoffs=(row, COLUMN)).payoffs)
    assert traced(ROW).tolist() == PAIRS


@pytest.mark.parametrize("name", ["matrix_pd", "matrix_bos", "matrix_brps", "matching_pennies_3p", "2x3", "3x2x4"])
def test_openspiels_games_pay_the_same(name):
    import pyspiel
    from open_spiel.python.egt.utils import game_payoffs_array

    if name[0].isdigit():
        shape = list(map(int, name.split("x")))
        game = pyspiel.create_tensor_game(list(np.random.default_rng(0).integers(-40, 40, (len(shape), *shape)) / 4))
    else:
        game = pyspiel.load_game(name)
    seats, paid = range(game.num_players()), []
    cells = list(itertools.product(*map(game.new_initial_state().legal_actions, seats)))
    for cell in cells:
        (state := game.new_initial_state()).apply_actions(cell)
        paid.append(state.returns())
    env = js.make("matrix", player_payoffs=game_payoffs_array(game))
    played = after(env, cells)
    assert played.reward.tolist() == paid and (played.action_mask[0].sum(-1) == np.max(cells, 0) + 1).all()
    if name != "matching_pennies_3p":  # It cannot be exported.
        assert table(payoffs=pyspiel.game_to_nfg_string(game)) == env.payoffs.tolist()


def test_three_seats_see_the_last_actions_from_their_own_place():
    env = js.make("matrix", payoffs=np.arange(36).reshape(2, 3, 2, 3).tolist())
    played = after(env, [[1, 2, 0], [1, 0, 1]])
    assert played.reward.tolist() == [[30, 31, 32], [21, 22, 23]]
    assert np.flatnonzero(played.obs.vector[0].ravel()).tolist() == [
        28 * seat + 1 + int(digits, 3) for seat, digits in enumerate(["120", "201", "012"])
    ]
    assert np.transpose(env.last_actions(played.obs), (1, 2, 0))[0].tolist() == [[1, 2, 0], [2, 0, 1], [0, 1, 2]]


def test_a_table_by_the_number_of_defectors_is_the_game_of_that_many_seats():
    assert table(payoffs=[[4, 1000], [2, 5], [0, 3], [-1000, 1]]) == js.make("n_player_ipd").payoffs.tolist()
    of_four = [[6, 1000], [4, 7], [2, 5], [0, 3], [-1000, 1]]
    assert table(payoffs=of_four) == js.make("n_player_ipd", num_agents=4).payoffs.tolist()
    assert table(payoffs=[[1, 1000], [0, 0], [0, 0], [1000, 1]]) == [[[1, 1000], [0, 0]], [[0, 0], [1000, 1]]]


def test_only_interchangeable_seats_are_symmetric():
    cells = np.array(list(np.ndindex(2, 2, 2)))
    assert js.make("matrix", payoffs=PUBLIC_GOODS).symmetric
    assert not js.make("matrix", payoffs=cells * [1, 1, 2]).symmetric
    assert not js.make("matrix", payoffs=np.roll(cells, 1, axis=1)).symmetric  # Each is paid by one neighbour.


def test_scripts_answer_any_defector():
    env, cells = js.make("matrix", payoffs=PUBLIC_GOODS), list(np.ndindex(2, 2, 2))
    played = after(env, cells)
    for name, defects in {
        "tit_for_tat": [0, 1, 1, 1, 0, 1, 1, 1],
        "grim": [0, 1, 1, 1, 0, 1, 1, 1],
        "win_stay_lose_shift": [0, 1, 1, 1, 1, 1, 1, 0],
    }.items():
        agent = js.scripted_agent(env, name, [0])
        reply = jax.jit(jax.vmap(lambda seen, agent=agent: agent(agent.initial_memory(KEY), seen)[0].probs))
        assert reply(played)[:, 0, 1].tolist() == defects


def test_what_needs_two_players_says_so():
    env = js.make("matrix", payoffs=PUBLIC_GOODS)
    assert not has_exact_reply(env, js.scripted_agent(env, "random"))
    for build, message in [
        (lambda: js.iterated_returns(env.payoffs, np.zeros((2, 5)), 0.9), "for 2 players"),
        (lambda: js.LOLA(env=env), "2 seats"),
        (lambda: js.Evaluator.from_config("reciprocity", env=env), "2 x 2"),
        (lambda: js.Evaluator.from_config("matrix_policy", env=env), "2 x 2"),
        (lambda: js.make("indirect_reciprocity", payoffs=PUBLIC_GOODS), "2 x 2"),
        (lambda: js.make("ipd", num_agents=3), "payoffs are for 2 players"),
    ]:
        with pytest.raises(js.ConfigError, match=message):
            build()


OUTCOMES = """NFG 1 R "A \\"title\\" with { and 3" { "rôw" "column" }
{ { "up" "down }" } { "1" "2" "" } }
"A comment,
on 2 lines"
{ { "first" 1/4, -2 } { "" .5 1e1 }{"third" +3.,-7/2} }
3 0 1 2 2 1"""


def test_the_outcome_form():
    assert table(payoffs=OUTCOMES) == [[[3, -3.5], [0.25, -2], [0.5, 10]], [[0, 0], [0.5, 10], [0.25, -2]]]


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", " \r\n"), ("cp1252", "\r")]
)
def test_the_form_of_a_file_changes_nothing(tmp_path, encoding, end):
    (file := tmp_path / "game.nfg").write_bytes(OUTCOMES.replace("\n", end).encode(encoding))
    assert table(payoffs=file) == table(payoffs=str(file)) == table(payoffs=OUTCOMES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"payoffs": NFG[:-3]}, "ends at line 3, where Gambit's NFG format has a payoff"),
        ({"payoffs": NFG.replace("6", "6,5")}, "the end, after 4 cells of 2 payoffs"),
        ({"payoffs": NFG.replace("6", "6/0")}, "'6/0' at line 3"),
        ({"payoffs": NFG.replace("6", "6e99")}, r"the actions \[1, 0\] pay \[inf"),
        ({"payoffs": NFG.replace("2 2", "2 2 2")}, "strategies of 2 players"),
        ({"payoffs": OUTCOMES.replace("3 0", "4 0")}, "'4' at line 6.* from 0 to 3"),
        ({"payoffs": HEAD + "{ 1 2 } 1 2 3 4"}, "at least 2 actions"),
        ({"payoffs": "missing.nfg"}, "'missing.nfg' cannot be read"),
        ({"player_payoffs": ROW}, "player_payoffs: must be one table for each player"),
        ({"player_payoffs": (ROW, np.ones((2, 3)))}, "player_payoffs: must be one table for each player"),
    ],
)
def test_bad_tables_name_their_fault(options, message):
    with pytest.raises(js.ConfigError, match=message):
        js.make("matrix", **options)
