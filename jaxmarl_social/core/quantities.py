"""Every metric's unit, and whether less of it is better. Whatever ranks or tunes asks here. It loads no JAX."""

import re
from collections.abc import Collection
from typing import NamedTuple

from jaxmarl_social.core.errors import ConfigError

REWARD, RETURN, SHARE = "reward per step", "return per episode", "share from 0 to 1"
_COUNT = "count per episode"


class Quantity(NamedTuple):
    unit: str
    lower_is_better: bool = False


# The first pattern that fits the end of a name counts. A name may go on with a seat's or an entry's number.
_BUILT_IN = {
    "best_response/(reward|gain)": Quantity(REWARD, lower_is_better=True),
    "best_response/return(_gain)?|best_response(_gain)?|exploitability": Quantity(RETURN, lower_is_better=True),
    "best_response_score": Quantity(SHARE, lower_is_better=True),
    # To defect against a defector is to reciprocate.
    "(vs|rapport)_always_defect/defection|defection_vs_always_defect": Quantity(SHARE),
    r"defection(_\w+)?": Quantity(SHARE, lower_is_better=True),
    r"(\w+_)?reward|welfare|tournament/score|transfers|net_transfer": Quantity(REWARD),
    r"(\w+_)?return|team_\d+/gain": Quantity(RETURN),
    "episode_length|sustainability": Quantity("steps"),
    "partnership_length": Quantity("payouts"),
    "final_distance": Quantity("distance", lower_is_better=True),
    "speed": Quantity("speed"),
    "crashed|off_track|outside|waste_share|greed": Quantity(SHARE, lower_is_better=True),
    r"policy/\w+|cooperation|success|equality|agreement|perfect_game|finished_lap|tagged|epsilon": Quantity(SHARE),
    "(win|draw)_rate|(own_coin|risky|gift|talk)_share|score|paused|escaped": Quantity(SHARE),
    "(punishment|contract)_share|commitment": Quantity(SHARE),
    "contract_price": Quantity("reward per contribution"),
    "mediator/gap": Quantity("discounted return", lower_is_better=True),
    "mediator/multiplier": Quantity("weight"),
    "hold_out/gap": Quantity("difference of shares"),
    "defections|zap_hits|buddies_lost|unreturned_picks|ever_unpicked": Quantity(_COUNT, lower_is_better=True),
    "cooperations|cleaned|apples_left|live_patches|laps|payouts": Quantity(_COUNT),
    "(iron|gold)_mined|tokens_(picked|received)|gifts|interactions|resources_(collected|destroyed)": Quantity(_COUNT),
    "blue_eaten|blocks_left|replanted": Quantity(_COUNT),
    "removals": Quantity(_COUNT, lower_is_better=True),
    "shared_meals|peaceful_claims|monoculture": Quantity(SHARE),
    "coins_taken|peace|buddies": Quantity("count per step"),
    "efficiency|total|stock|picked_reputation": Quantity("the game's own units"),
    r"(\w+_)?loss": Quantity("loss", lower_is_better=True),
    "kl": Quantity("nats", lower_is_better=True),
    "entropy": Quantity("nats"),
    "value": Quantity("discounted return"),
    "support": Quantity("policies"),
    "profit_gain": Quantity("0 at Nash, 1 at monopoly"),
    "(nash_|monopoly_)?price|impulse/(deviator|rival)": Quantity("price"),
    "price_cut": Quantity("share of the price"),
    "deterred|has_cycle|converged": Quantity(SHARE),
    "(cycle|punishment)_length|steps_learned": Quantity("steps"),
}
_declared: dict[str, Quantity] = {}


def declare_metric(name: str, *, lower_is_better: bool = False, unit: str = "") -> None:
    """Says how a metric of your own game, learner or evaluator is ranked and labelled. Otherwise higher counts as
    better.

    Args:
        name: The name that your code gives it, such as "spills". It also covers `self_play/spills_0` and the like.
        lower_is_better: Whether rankings, sweeps and tuning should prefer low values.
        unit: The unit for tables and axes, such as "litres per episode".
    """
    if not (isinstance(name, str) and name and isinstance(unit, str) and isinstance(lower_is_better, bool)):
        raise ConfigError("declare_metric takes a name and a unit as text, and lower_is_better as True or False.")
    _declared[re.escape(name)] = Quantity(unit, lower_is_better)


def quantity(metric: str, beside: Collection[str] = ()) -> Quantity | None:
    """None for a user's metric that was not declared. Higher is then taken to be better.

    `beside` are the other metrics of its game. Where an episode can end in success, its length is the time to finish.
    """
    has_goal = any(name.endswith("/success") for name in beside)
    of_game = {"episode_length": Quantity("steps", lower_is_better=True)} if has_goal else {}
    for pattern, found in (*_declared.items(), *of_game.items(), *_BUILT_IN.items()):
        if re.fullmatch(rf"(.*/)?({pattern})(_\d+)*", metric):
            return found
    return None


def lower_is_better(metric: str, beside: Collection[str] = ()) -> bool:
    found = quantity(metric, beside)
    return found is not None and found.lower_is_better


def unit(metric: str) -> str:
    found = quantity(metric)
    return found.unit if found else ""
