"""The states of Mushrooms, Territory and Allelopathic Harvest in a recording of Melting Pot."""

import itertools

import numpy as np

from jaxmarl_social.envs.grid import FOREVER
from jaxmarl_social.envs.grid.sanctions import Sanctions
from jaxmarl_social.envs.melting_pot.allelopathic_harvest import plant_trigger
from jaxmarl_social.envs.melting_pot.mushrooms import SHELF_LIFE
from tests.reference.melting_pot import first_states, frames_since

MUSHROOMS = ("fullInternality", "halfInternality", "zeroInternality", "negativeInternality")


def game_of(recording, **options):
    """A default case is played on our own copy of the map, which is then checked too."""
    if recording.name.endswith("-default"):
        return recording.game(**options)
    return recording.game(map=recording.map, num_agents=len(recording.roles), roles=recording.roles, **options)


def corner(env, recording):
    """The recorded row and column of our first cell. Our full maps have no outer wall."""
    (height, width), rows = env.layout.shape, recording.map
    columns = (len(rows[0]) - width) // 2
    return len(rows) - height - columns, columns


def on_our_map(env, recording, grid):
    """`[frames, cells]`."""
    (top, left), (height, width) = corner(env, recording), env.layout.shape
    return grid[:, top : top + height, left : left + width].reshape(len(grid), -1)


def frames_before_a_fault(recording):
    """Melting Pot has two faults that we do not copy. Both need a marked trace to be left until its owner returns.

    A player whose trace has just been hit comes back frozen for good, and one who lands on a trace loses its marking.
    """
    players, markings = recording.players, recording.objects["avatar_marking"]
    stuck = (players["Avatar._movementAllowed"] == 0) & (players["Avatar._freezeCounter"] == 0)
    apart = (markings["row"] != players["row"]) | (markings["column"] != players["column"])
    faults = (players["present"] & (stuck | apart)).any(1)
    return int(faults.argmax()) if faults.any() else recording.frames


def states_of(env, recording):
    states, recorded, markings = first_states(env, recording), recording.players, recording.objects["avatar_marking"]
    present, leaving, (top, left) = recorded["present"], recorded["Avatar._removalCounter"] > 0, corner(env, recording)

    def cells(objects, on_map):
        return np.where(
            on_map, (objects["row"] - top) * env.layout.shape[1] + objects["column"] - left, env.layout.size
        )

    absence = FOREVER if env.removal is None else env.removal + 1
    players = states.players._replace(
        cells=cells(recorded, present),
        headings=last_on_the_map(recorded["heading"], present),
        cooldowns=recorded["Zapper._coolingTimer"],
        absences=np.where(present, 0, absence - frames_since(np.roll(leaving, 1, 0))),
        frozen=np.maximum(recorded["Avatar._freezeCounter"] - 1, 0),
    )
    level, age = (markings[f"GraduatedSanctionsMarking._{name}"] for name in ("level", "timeSinceNotInitial"))
    sanctions = Sanctions(
        marks=(level == 2) * (env.mark_steps - age),
        disarmed=recorded["Zapper._noZappingCounter"],
        leaving=leaving,
        traces=cells(markings, ~present & (markings["state"] != "avatarMarkingWait")),
    )
    zaps = on_our_map(env, recording, recording.shows("BeamZap"))
    states = states._replace(players=players, sanctions=sanctions, zaps=zaps, t=np.arange(recording.frames))
    translate = {"externality_mushrooms": _mushrooms, "territory": _territory, "allelopathic_harvest": _allelopathic}
    return states._replace(**translate[recording.substrate.partition("__")[0]](env, recording))


def last_on_the_map(values, present):
    return np.take_along_axis(values, np.arange(len(values))[:, None] - frames_since(present), 0)


def _field(env, recording, kind, values):
    return on_our_map(env, recording, recording.on_map(kind, np.asarray(values)))


def _mushrooms(env, recording):
    names = recording.objects["mushroom"]["state"]
    kinds = sum(kind * np.char.startswith(names, name) for kind, name in enumerate(MUSHROOMS, 1))
    kinds = _field(env, recording, "mushroom", kinds)
    sprouted = np.diff(kinds, axis=0, prepend=kinds[:1]) != 0
    shelf_life = SHELF_LIFE[kinds].astype(int)
    return {"kinds": kinds, "lives": (shelf_life > 0) * (shelf_life + 1 - frames_since(sprouted))}


def _territory(env, recording):
    blocks = recording.objects["resource"]
    owners = sum(seat * (blocks["state"] == f"claimed_by_{seat}") for seat in range(1, env.num_agents + 1))
    ages = frames_since(np.diff(owners, axis=0, prepend=owners[:1]) != 0).clip(max=max(env.pay_delay, 5))
    wounds = (blocks["Resource._health"] == 1) * np.minimum(blocks["Resource._framesSinceZapped"] + 1, 16)
    fields = {
        "blocks": blocks["state"] != "destroyed",
        "owners": owners,
        "payees": (owners > 0) * blocks["Resource._claimedByAvatarComponent"],
        "ages": (owners > 0) * ages,
        "wounds": wounds,
    }
    fields = {name: _field(env, recording, "resource", values) for name, values in fields.items()}
    dry = _field(env, recording, "reward_indicator", recording.objects["reward_indicator"]["state"] != "inactive")
    cracks = _field(env, recording, "damage_indicator", recording.objects["damage_indicator"]["state"] == "damaged")
    return fields | {
        "owners": fields["owners"] - 1,
        "payees": fields["payees"] - 1,
        "paid": np.roll(dry, -1, 0),  # which is unknown in the last frame
        "dry": dry,
        "cracks": cracks,
        "claims": on_our_map(env, recording, recording.shows("claimBeamSprite.*")),
    }


def _allelopathic(env, recording):
    berries, players = recording.objects["berry"], recording.players
    ripe = np.char.startswith(berries["state"], "ripe")
    fields = {
        "colours": berries["Berry._variables.colorId"],
        "ripe": ripe,
        "waits": ~ripe * np.maximum(berries["Regrowth._countdown"], 0),
    }
    overlays = recording.objects["avatar_overlay"]["state"]
    triggered = recording.on_map("berry", berries["Edible._variables.triggered"])
    frames, (height, width) = np.arange(recording.frames)[:, None], env.layout.shape
    return {name: _field(env, recording, "berry", values) for name, values in fields.items()} | {
        "outfits": sum(colour * (overlays == f"coloredPlayer_{colour}") for colour in (1, 2, 3)),
        "sated": players["present"] * triggered[frames, players["row"] % height, players["column"] % width],
        "plant_cooldowns": players["ColorZapper._coolingTimer"],
        "beam_turns": np.tile(beam_turns_of(recording), (recording.frames, 1)),
        "plantings": on_our_map(env, recording, recording.shows("Beam_fire.*")),
    }


def beam_turns_of(recording):
    """The engine draws an order of the three beams when it is built. Exactly one must explain all the cooldowns."""
    cooldowns, fitting = recording.players["ColorZapper._coolingTimer"], []
    for turns in itertools.permutations(range(3)):
        chosen = np.array([-1] * 8 + list(turns))[recording.actions]
        if np.array_equal(plant_trigger(chosen, cooldowns[:-1])[1], cooldowns[1:]):
            fitting.append(turns)
    assert len(fitting) == 1
    return fitting[0]
