"""In words, what a game's table rests on: its ranking, seeds, steps and tuning, and which figures are bounds."""

from collections.abc import Mapping

from jaxmarl_social.core.display import counted
from jaxmarl_social.core.quantities import unit
from jaxmarl_social.evaluation import measures
from jaxmarl_social.learners.departures import departures
from jaxmarl_social.learners.methods import is_mechanism
from jaxmarl_social.reporting.results.game import GameResults

REFERENCES = "Scripted players are references, and meet their own copy in cross-play. A dash means not measured."

_PAYMENTS = (
    "Rewards are the game's own, without any payment. Beside them, in self-play, transfers are the reward that passes "
    "between seats, and the reward created is what payments add to the total, or destroy if it is negative."
)
_RESPONSE_PAYS = "A best response may use the method's mechanism, and its gain counts what it pays and is paid."
_TOURNAMENT_PAYS = "The tournament's game has all the mechanisms, and an agent takes the neutral action in the others'."


def ranking_words(game: GameResults) -> str:
    """As in "ranked by self-play"."""
    if not game.is_ranked:
        return "not ranked"
    words = measures.label(game.metric)
    words = f"ranked by {words[0].lower()}{words[1:]}"
    if game.metric == measures.WORST_CASE:
        return f"{words}, the lower of cross-play and the reward against the best response"
    if game.metric not in (*measures.OVERVIEW, measures.BALANCED) and unit(game.metric):
        words += f" ({unit(game.metric)})"
    return f"{words}, lowest first" if game.lower_is_better(game.metric) else words


def terms(game: GameResults) -> list[str]:
    """The sentences that go below a game's table, and into its caption."""
    shown = game.shown
    if not shown:
        return []
    budgets = {method.name: f"{counted(len(method.counted), 'seed')} of {method.budget} steps" for method in shown}
    sentences = [f"Training: {_by_method(budgets)}."]
    tuning = {method.name: game.tuning_budgets.get(method.name, "not recorded") for method in shown}
    sentences.append(f"Tuning: {_by_method(tuning)}.")
    if measures.TRANSFERS in game.metrics:
        sentences.append(_PAYMENTS)
        if measures.GAIN in game.metrics:
            sentences.append(_RESPONSE_PAYS)
        if game.league and any(map(is_mechanism, game.league.summary["env"].get("wrappers") or ())):
            sentences.append(_TOURNAMENT_PAYS)
    bounded = [method.name for method in shown if method.has_trained_response]
    references = game.references
    if references and not references.exact and any(measures.GAIN in found for found in references.figures.values()):
        bounded.append("the scripted players")
    if bounded:
        sentences.append(
            f"The best response was trained, so its gain is a lower bound, for {', '.join(bounded)}. "
            "A stronger response could change what they earn against it."
        )
        if any(method.audits and not method.has_trained_response for method in shown):
            sentences.append("The other methods met the exact best response, which is a harder test.")
    elif measures.GAIN in game.metrics:
        sentences.append("The best responses are exact, so no figure is a lower bound.")
    if game.audits_differ:
        sentences.append("The methods met different responders, so their audits are not used to rank them.")
    if opponents := {method.name: ", ".join(method.opponents) for method in shown if method.opponents}:
        against = "; ".join(f"{players} for {name}" for name, players in opponents.items())
        sentences.append(f"Self-play is against a fixed opponent: {against}.")
    if game.metric == measures.WORST_CASE and (alone := [x.name for x in shown if len(x.counted) == 1]):
        sentences.append(f"With one seed, self-play stands for cross-play in the worst case of {', '.join(alone)}.")
    if measures.SCENARIOS in game.metrics:
        sentences.append("The scenario score is scaled by the methods compared, random play and an exploiter.")
    for method in shown:
        if found := departures(method.sources[0].config["algo"]):
            sentences.append(f"How {method.name} relates to its paper: {'; '.join(found)}.")
    return sentences


def _by_method(texts: Mapping[str, str]) -> str:
    """Each text once, with the methods that it holds for, unless that is all of them."""
    names: dict[str, list[str]] = {}
    for name, text in texts.items():
        names.setdefault(text, []).append(name)
    if len(names) == 1:
        return next(iter(names))
    return "; ".join(f"{text} for {', '.join(methods)}" for text, methods in names.items())
