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
    also_seen={"water": "water_."},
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
    letters={".": "n", "W": "W"},
)
MATRICES = ("prisoners_dilemma", "stag_hunt", "chicken")

LEGENDS = {
    "commons_harvest__open": HARVEST,
    "commons_harvest__closed": HARVEST,
    "commons_harvest__partnership": HARVEST,
    "clean_up": CLEAN_UP,
    "coins": Legend({"coin": "coin{}"}, letters={".": "C", "W": "W"}, corner=None),
    "coop_mining": Legend(
        {"iron": "ironRaw", "gold": "goldRaw", "struck_gold": "goldPartial", "beam": "beamMine"},
        also_seen={"gold": "goldPartial"},
        player="avatarSprite{}",
        letters={".": "P", "W": "W", "O": "O"},
    ),
    "gift_refinements": Legend(
        {"token": "coin", "beam": "beamGift"}, player="avatarSprite{}", letters={".": "P", "W": "W", "O": "T"}
    ),
    **{f"{matrix}_in_the_matrix__arena": MATRIX_ARENA for matrix in MATRICES},
    **{f"{matrix}_in_the_matrix__repeated": MATRIX_ARENA._replace(other="Other") for matrix in MATRICES},
}
