"""The states of Harvest and Clean Up in a recording of Melting Pot."""

import numpy as np

from jaxmarl_social.envs.commons.cleanup import CleanUp, River
from tests.reference.melting_pot import first_states, frames_since


def game_of(recording, **options):
    """A default case is played on our own copy of the map, which is then checked too."""
    if recording.name.endswith("-default"):
        return recording.game(**options)
    return recording.game(map=[row[1:-1] for row in recording.map[1:-1]], num_agents=len(recording.roles), **options)


def inside(grid):
    """`[frames, cells]`, without the outer wall."""
    return grid[:, 1:-1, 1:-1].reshape(len(grid), -1)


def states_of(env, recording):
    states, recorded = first_states(env, recording), recording.players
    present = recorded["present"]
    players = states.players._replace(
        cells=np.where(present, (recorded["row"] - 1) * env.layout.shape[1] + recorded["column"] - 1, env.layout.size),
        headings=recorded["heading"],
        cooldowns=recorded["Zapper._coolingTimer"],
        absences=np.where(present, 0, env.removal + 2 - frames_since(present)),
    )
    apples, zaps = inside(recording.shows("Apple")), inside(recording.shows("BeamZap"))
    states = states._replace(players=players, apples=apples, zaps=zaps, t=np.arange(recording.frames))
    if isinstance(env, CleanUp):
        waste, beams = inside(recording.shows("Dirt")), inside(recording.shows("BeamClean"))
        river = River(waste, beams, recorded["Cleaner._coolingTimer"])
        if env.tiles == "melting_pot":
            frames = sum(frame * inside(recording.shows(f"water_{frame + 1}")) for frame in range(4))
            river = river._replace(ripples=np.broadcast_to(frames[0], frames.shape))
        return states._replace(river=river)
    sites = recording.objects["apple"]["state"]
    seeds = sum(count * (sites == f"appleWait_{count}") for count in range(13))
    withered = recording.objects["grass"]["state"] == "dessicated"
    return states._replace(
        seeds=inside(recording.on_map("apple", seeds)), withered=inside(recording.on_map("grass", withered))
    )
