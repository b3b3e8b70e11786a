"""The built-in games, wrappers, learners and evaluators, by name. It loads no JAX, so `--help` is quick."""

from jaxmarl_social.core.registry import Registry

GAMES = Registry(
    "game",
    {
        "ipd": "envs.matrix:PrisonersDilemma",
        "stag_hunt": "envs.matrix:StagHunt",
        "chicken": "envs.matrix:Chicken",
        "matching_pennies": "envs.matrix:MatchingPennies",
        "matrix": "envs.matrix:MatrixGame",
        "n_player_ipd": "envs.n_player:NPlayerDilemma",
        "n_player_stag_hunt": "envs.n_player:NPlayerStagHunt",
        "tragedy": "envs.n_player:Tragedy",
        "contribution": "envs.n_player:Contribution",
        "tandem": "envs.continuous:Tandem",
        "cournot": "envs.continuous:Cournot",
        "pricing": "envs.pricing:Pricing",
        "fishery": "envs.fishery:Fishery",
        "coin_game": "envs.coin_game:CoinGame",
        "negotiation": "envs.negotiation:Negotiation",
        "negotiation_ratio": "envs.negotiation:RatioNegotiation",
        "negotiation_strict": "envs.negotiation:StrictNegotiation",
        "racing": "envs.racing:Racing",
        "kuhn": "envs.poker:Kuhn",
        "leduc": "envs.poker:Leduc",
        "battle": "envs.battle:Battle",
        "two_step": "envs.two_step:TwoStep",
        "escape_room": "envs.escape_room:EscapeRoom",
        "sender_receiver": "envs.sender_receiver:SenderReceiver",
        "partner_choice": "envs.partner_choice:PartnerChoice",
        "indirect_reciprocity": "envs.indirect_reciprocity:IndirectReciprocity",
        "prisoners_buddy": "envs.prisoners_buddy:PrisonersBuddy",
        "spread": "envs.particles.goals:Spread",
        "formation": "envs.particles.goals:Formation",
        "line": "envs.particles.goals:Line",
        "tag": "envs.particles.tag:Tag",
        "harvest": "envs.commons.harvest:Harvest",
        "cleanup": "envs.commons.cleanup:CleanUp",
        "melting_pot/commons_harvest__open": "envs.melting_pot.commons:OpenHarvest",
        "melting_pot/commons_harvest__closed": "envs.melting_pot.commons:ClosedHarvest",
        "melting_pot/commons_harvest__partnership": "envs.melting_pot.commons:PartnershipHarvest",
        "melting_pot/clean_up": "envs.melting_pot.commons:MeltingPotCleanUp",
        "melting_pot/coins": "envs.melting_pot.coins:Coins",
        "melting_pot/coop_mining": "envs.melting_pot.coop_mining:CoopMining",
        "melting_pot/gift_refinements": "envs.melting_pot.gift_refinements:GiftRefinements",
        "melting_pot/prisoners_dilemma_in_the_matrix__repeated": "envs.melting_pot.matrices:PrisonersDilemmaRepeated",
        "melting_pot/prisoners_dilemma_in_the_matrix__arena": "envs.melting_pot.matrices:PrisonersDilemmaArena",
        "melting_pot/stag_hunt_in_the_matrix__repeated": "envs.melting_pot.matrices:StagHuntRepeated",
        "melting_pot/stag_hunt_in_the_matrix__arena": "envs.melting_pot.matrices:StagHuntArena",
        "melting_pot/chicken_in_the_matrix__repeated": "envs.melting_pot.matrices:ChickenRepeated",
        "melting_pot/chicken_in_the_matrix__arena": "envs.melting_pot.matrices:ChickenArena",
        "melting_pot/externality_mushrooms__dense": "envs.melting_pot.mushrooms:Mushrooms",
        "melting_pot/territory__open": "envs.melting_pot.territory:OpenTerritory",
        "melting_pot/territory__rooms": "envs.melting_pot.territory:RoomsTerritory",
        "melting_pot/allelopathic_harvest__open": "envs.melting_pot.allelopathic_harvest:AllelopathicHarvest",
        "jaxmarl": "interop.jaxmarl_game:FromJaxMARL",
    },
    adapters=["jaxmarl"],
)

WRAPPERS = Registry(
    "wrapper",
    {
        "summed_rewards": "envs.wrappers.summed_rewards:SummedRewards",
        "overview": "envs.wrappers.overview:Overview",
        "episode_returns": "envs.wrappers.episode_returns:EpisodeReturns",
        "groups": "envs.wrappers.groups:Groups",
        "rusp": "envs.wrappers.rusp:RUSP",
        "random_horizon": "envs.wrappers.random_horizon:RandomHorizon",
        "scripted_seat": "envs.wrappers.scripted_seat:ScriptedSeat",
        "noise": "envs.wrappers.noise:Noise",
        "inequity_aversion": "envs.wrappers.preferences:InequityAversion",
        "svo": "envs.wrappers.preferences:SVO",
        "reward_exchange": "envs.wrappers.preferences:RewardExchange",
        "cheap_talk": "envs.wrappers.cheap_talk:CheapTalk",
        "gifting": "envs.wrappers.gifting:Gifting",
        "punishment": "envs.wrappers.punishment:Punishment",
        "contract": "envs.wrappers.contract:Contract",
        "mediator": "envs.wrappers.mediator:Mediator",
    },
)

# The wrappers that add an action. Each is also a method, which is PPO with that wrapper.
MECHANISMS = ("gifting", "punishment", "contract", "mediator", "cheap_talk")

EVALUATORS = Registry(
    "evaluator",
    {
        "self_play": "evaluation.evaluators:SelfPlay",
        "scripted": "evaluation.evaluators:VersusScripted",
        "matrix_policy": "evaluation.evaluators:MatrixPolicy",
        "exploitability": "evaluation.exploitability:Exploitability",
        "win_rate": "evaluation.win_rate:WinRate",
        "reciprocity": "evaluation.reciprocity:Reciprocity",
        "team_gain": "evaluation.team_gain:TeamGain",
        "collusion": "evaluation.collusion:Collusion",
    },
)

ALGORITHMS = Registry(
    "learner",
    {
        "on_policy": "learners.on_policy.learner:OnPolicy",
        "lola": "learners.lola:LOLA",
        "lio": "learners.lio:LIO",
        "nfsp": "learners.q_learning.nfsp:NFSP",
        "q_learning": "learners.q_learning.learner:QLearning",
        "tabular_q": "learners.tabular_q.learner:TabularQ",
        "maddpg": "learners.maddpg.algorithm:MADDPG",
        "mixed": "learners.mixed:Mixed",
        "exact": "learners.exact.learner:Exact",
        "meta_shaper": "learners.meta.algorithm:MetaShaper",
        "psro": "learners.solvers.psro:PSRO",
        "tabular_mmd": "learners.solvers.mmd:TabularMMD",
    },
)

LEARNERS = Registry(
    "learner that can share a game",
    {
        "on_policy": "learners.on_policy.learner:OnPolicy",
        "lola": "learners.lola:LOLA",
        "lio": "learners.lio:LIO",
        "nfsp": "learners.q_learning.nfsp:NFSP",
        "q_learning": "learners.q_learning.learner:QLearning",
        "tabular_q": "learners.tabular_q.learner:TabularQ",
        "opponents": "learners.opponents:Opponents",
        "exact": "learners.exact.learner:Exact",
    },
)

NETWORKS = Registry(
    "network",
    {
        "mlp": "agents.mlp:MLP",
        "gru": "agents.mlp:GRU",
        "recall": "agents.mlp:Recall",
        "attention": "agents.attention:Attention",
        "mpnn": "agents.mpnn:MPNN",
        "table": "agents.mlp:Table",
        "lasting_gru": "agents.lasting:LastingGRU",
        "mfos": "agents.lasting:MFOS",
    },
)
