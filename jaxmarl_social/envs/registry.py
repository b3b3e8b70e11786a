"""The built-in games and wrappers, by name."""

from jaxmarl_social.core.registry import Registry

GAMES = Registry(
    "game",
    {
        "ipd": "envs.matrix:PrisonersDilemma",
        "stag_hunt": "envs.matrix:StagHunt",
        "chicken": "envs.matrix:Chicken",
        "matching_pennies": "envs.matrix:MatchingPennies",
        "matrix": "envs.matrix:MatrixGame",
        "coin_game": "envs.coin_game:CoinGame",
        "negotiation": "envs.negotiation:Negotiation",
        "negotiation_ratio": "envs.negotiation:RatioNegotiation",
        "negotiation_strict": "envs.negotiation:StrictNegotiation",
        "racing": "envs.racing:Racing",
        "kuhn": "envs.poker:Kuhn",
        "leduc": "envs.poker:Leduc",
        "battle": "envs.battle:Battle",
        "two_step": "envs.two_step:TwoStep",
        "indirect_reciprocity": "envs.indirect_reciprocity:IndirectReciprocity",
        "prisoners_buddy": "envs.prisoners_buddy:PrisonersBuddy",
        "spread": "envs.particles.goals:Spread",
        "formation": "envs.particles.goals:Formation",
        "line": "envs.particles.goals:Line",
        "tag": "envs.particles.tag:Tag",
        "harvest": "envs.commons.harvest:Harvest",
        "cleanup": "envs.commons.cleanup:CleanUp",
    },
)

WRAPPERS = Registry(
    "wrapper",
    {
        "summed_rewards": "envs.wrappers.summed_rewards:SummedRewards",
        "groups": "envs.wrappers.groups:Groups",
        "rusp": "envs.wrappers.rusp:RUSP",
        "random_horizon": "envs.wrappers.random_horizon:RandomHorizon",
        "scripted_seat": "envs.wrappers.scripted_seat:ScriptedSeat",
    },
)
