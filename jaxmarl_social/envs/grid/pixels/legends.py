"""What the sprites of each of Melting Pot's substrates stand for in our game of it."""

from jaxmarl_social.envs.grid.pixels.art import Legend

HARVEST = Legend(
    sprites={"grass": "Grass", "apple": "Apple", "zap": "BeamZap"},
    viewer="Self",
    bare={"Grass": "Floor"},
    letters={".": " ", "W": "W", "A": "A"},
)
CLEAN_UP = Legend(
    sprites={"apple": "Apple", "waste": "Dirt", "cleaning": "BeamClean", "zap": "BeamZap"},
    also_seen={"water": "water_.", "grass": "Grass"},
    hides={"waste": "water"},
    viewer="Self",
    frames=("water_1", "water_2", "water_3", "water_4"),
    letters={".": " ", "W": "W", "B": "B", "H": "H", "F": "H", "S": "S"},
)
MATRIX_ARENA = Legend(
    sprites={
        "resource_1": "resource_class1_sprite",
        "resource_2": "resource_class2_sprite",
        "ready": "Ready",
        **{f"payoff_{band}": f"ResultIndicatorColor{band}" for band in range(1, 6)},
        "beam": "BeamInteraction",
    },
    viewer="Self",
)
SANCTIONS = {"zap": "BeamZap", "mark": "sprite_for_level_2"}
MUSHROOMS = Legend(
    sprites={
        "red": "FullInternalityZeroExternality",
        "green": "HalfInternalityHalfExternality",
        "blue": "ZeroInternalityFullExternality",
        "orange": "NegativeInternalityNegativeExternality",
        **SANCTIONS,
    },
    viewer="Self",
    wall=".*[Ww]all.*",
    letters={".": " ", "W": "#"},
    corner=(2, 1),
)
TERRITORY = Legend(
    sprites={
        "block": "UnclaimedResourceSprite",
        "paint": "Color{}ResourceSprite",
        "dry+paint": "Color{}DryPaintSprite",
        "crack": "DamagedResource",
        "claim": "claimBeamSprite_1",
        **SANCTIONS,
    },
    also_seen={"claim": "claimBeamSprite_.*", "block": "Color.*ResourceSprite"},
    player="avatarSprite{}",
    letters={".": ",", "W": "="},
)
COLOURS = {1: "red", 2: "green", 3: "blue"}
ALLELOPATHIC_HARVEST = Legend(
    sprites={
        **{colour: f"UnripeBerry_{number}" for number, colour in COLOURS.items()},
        **{f"ripe+{colour}": f"RipeBerry_{number}" for number, colour in COLOURS.items()},
        "planting": "Beam_fire_1",
        **SANCTIONS,
    },
    also_seen={"planting": "Beam_fire_."},
    player="avatarSprite{}",
    viewer="NewbornAvatar",
    other="NewbornAvatar",
    outfits={f"wears_{colour}": f"ColoredAvatar_{number}" for number, colour in COLOURS.items()},
    letters={".": "P", "W": "W", "R": "1", "G": "1", "B": "1"},
    corner=(0, 0),
)
MATRICES = ("prisoners_dilemma", "stag_hunt", "chicken")

LEGENDS = {
    "commons_harvest__open": HARVEST,
    "commons_harvest__closed": HARVEST,
    "commons_harvest__partnership": HARVEST,
    "clean_up": CLEAN_UP,
    "coins": Legend({"coin": "coin{}"}, corner=None),
    "coop_mining": Legend(
        {"iron": "ironRaw", "gold": "goldRaw", "gold+struck_gold": "goldPartial", "beam": "beamMine"},
        player="avatarSprite{}",
        letters={".": "P", "W": "W", "O": "O"},
    ),
    "gift_refinements": Legend(
        {"token": "coin", "beam": "beamGift"}, player="avatarSprite{}", letters={".": "P", "W": "W", "O": "T"}
    ),
    "externality_mushrooms__dense": MUSHROOMS,
    "territory__open": TERRITORY,
    "territory__rooms": TERRITORY._replace(corner=(0, 0)),
    "allelopathic_harvest__open": ALLELOPATHIC_HARVEST,
    **{f"{matrix}_in_the_matrix__arena": MATRIX_ARENA for matrix in MATRICES},
    **{f"{matrix}_in_the_matrix__repeated": MATRIX_ARENA._replace(other="Other") for matrix in MATRICES},
}
