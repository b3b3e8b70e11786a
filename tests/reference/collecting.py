"""The states of Coins, Coop Mining, Gift Refinements and the Matrix in a recording of Melting Pot."""

import numpy as np

from jaxmarl_social.envs.melting_pot.in_the_matrix import FIRST_BAND, FREEZE, READY, REGROWTH_DELAY
from tests.reference.melting_pot import first_states, frames_since


def game_of(recording, **options):
    """A default case is played on our own copy of the map, which is then checked too."""
    rows = [row.rstrip()[1:-1] for row in recording.map if row.strip()][1:-1]  # Coins pads its map with blanks.
    if not recording.name.endswith("-default"):
        return recording.game(map=rows, num_agents=len(recording.roles), **options)
    size = {"height": len(rows), "width": len(rows[0])} if recording.substrate == "coins" else {}
    env = recording.game(**size, **options)
    assert env.layout == recording.game(map=rows).layout
    return env


def states_of(env, recording):
    """The game's state in every frame, and what `obs.vector` must be."""
    states, recorded = first_states(env, recording), recording.players
    (height, width), present = env.layout.shape, recorded["present"]
    players = states.players._replace(
        cells=np.where(present, (recorded["row"] - 1) * width + recorded["column"] - 1, env.layout.size),
        headings=recorded["heading"],
    )

    def inside(grid):
        return grid[:, 1 : height + 1, 1 : width + 1].reshape(len(grid), -1)

    translate = {"coins": _coins, "coop_mining": _mining, "gift_refinements": _gifts}.get(recording.substrate, _matrix)
    states, shown = translate(env, recording, states._replace(players=players, t=np.arange(recording.frames)), inside)
    vectors = np.concatenate([recording.observations[name].reshape(*present.shape, -1) for name in shown], -1)
    assert set(shown) == set(recording.observations)
    return states, vectors * present[..., None]


def _coins(env, recording, states, inside):
    colours = {int(event["player_index"]): event["player_coin_type"] for event in recording.events("coin_consumed")}
    coins = sum(player * inside(recording.shows(colour)) for player, colour in colours.items()) - 1
    flag = "MISMATCHED_COIN_COLLECTED_BY_PARTNER"
    return states._replace(coins=coins, robbed=recording.observations[flag]), [flag]


def _mining(env, recording, states, inside):
    ore, waiting_at = recording.objects["ore"], []
    for player in range(1, env.num_agents + 1):
        mined = inside(recording.on_map("ore", ore.get(f"Ore._miners.{player}", 0 * ore["row"])))
        waiting_at.append(np.where(mined.any(1), mined.argmax(1), env.layout.size))
    states = states._replace(
        players=states.players._replace(cooldowns=recording.players["MineBeam._coolingTimer"]),
        iron=inside(recording.shows("ironRaw")),
        gold=inside(recording.shows("goldRaw|goldPartial")),
        waiting_at=np.stack(waiting_at, 1),
        beams=inside(recording.shows("beamMine")),
    )
    awaited = (states.waiting_at[..., None] == np.arange(env.layout.size)).any(1)
    np.testing.assert_array_equal(awaited, inside(recording.shows("goldPartial")))
    return states, ["READY_TO_SHOOT"]


def _gifts(env, recording, states, inside):
    states = states._replace(
        players=states.players._replace(cooldowns=recording.players["GiftBeam._coolingTimer"]),
        tokens=inside(recording.shows("coin")),
        inventories=recording.observations["INVENTORY"],
        beams=inside(recording.shows("beamGift")),
    )
    return states, ["READY_TO_SHOOT", "INVENTORY"]


def _matrix(env, recording, states, inside):
    recorded, present = recording.players, recording.players["present"]
    players = states.players._replace(
        cooldowns=recorded["GameInteractionZapper._coolingTimer"],
        absences=np.where(present, 0, env.removal + 2 - frames_since(present)),
        frozen=np.maximum(recorded["Avatar._freezeCounter"] - 1, 0),
    )
    first, second = (
        inside(recording.on_map(kind, recording.objects[kind]["Destroyable._variables.health"]))
        for kind in ("resource_class1", "resource_class2")
    )
    resources, sites = inside(recording.shows("resource_class._sprite")), first + second > 0
    # A resource that regrows under a player is collected before it is seen.
    went = np.roll(resources, 1, 0) & ~resources
    for event in recording.events("collected_resource"):
        went[event["frame"], players.cells[event["frame"], int(event["player_index"]) - 1]] = True

    marks = np.zeros(present.shape, int)
    bands = [name for name in recording.sprite_names if name.startswith("ResultIndicatorColor")]
    for mark, sprite in [(READY, "Ready"), *enumerate(bands, FIRST_BAND)]:
        marks += mark * np.take_along_axis(np.pad(inside(recording.shows(sprite)), ((0, 0), (0, 1))), players.cells, 1)
    states = states._replace(
        players=players,
        resources=resources,
        second_kind=second > 0,
        delays=np.where(sites & ~resources, np.maximum(REGROWTH_DELAY - frames_since(went), 0), 0),
        damage=sites * (3 - first - second),
        inventories=recording.observations["INVENTORY"],
        payouts=(players.frozen > 0) * recorded["GameInteractionZapper._rewardToDetermineColor"],
        marks=marks,
        revealed=recording.observations["INTERACTION_INVENTORIES"],
        beams=inside(recording.shows("BeamInteraction")),
    )
    _undo_rounding(env, recording, states)
    return states, ["READY_TO_SHOOT", "INVENTORY", "INTERACTION_INVENTORIES"]


def _undo_rounding(env, recording, states):
    """Melting Pot can compute a payoff of exactly 2 as 1.9999999999999998, and so show the band below or break a tie.

    Neither changes a reward. This mends the recording in place, and only where its own events show such an error.
    """
    for event in recording.events("interaction"):
        frame, row, column = event["frame"], int(event["row_player_idx"]) - 1, int(event["col_player_idx"]) - 1
        for seat, payoff in [(row, event["row_reward"]), (column, event["col_reward"])]:
            if any(0 < edge - payoff < 1e-12 for edge in env.band_edges):
                states.marks[frame + 1 : frame + FREEZE, seat] += 1
        if 0 < event["col_reward"] - event["row_reward"] < 1e-12:
            states.inventories[frame : frame + FREEZE, row] -= states.revealed[frame, row, 0] - 1
