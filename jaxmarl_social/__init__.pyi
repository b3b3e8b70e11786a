from .agents.attention import Attention
from .agents.base import Agent, Policy
from .agents.contract import check_network
from .agents.mlp import GRU, MLP
from .agents.mpnn import MPNN
from .agents.network_policy import NetworkPolicy
from .agents.networks import Network
from .agents.payments import PayingPolicy
from .agents.scripted import scripted_agent
from .analysis.alpha_rank import alpha_rank, fixation_probabilities
from .analysis.nash import nash_average
from .analysis.replicator import replicator
from .core.errors import ConfigError
from .core.metrics import rate
from .core.options import leaf, static
from .core.quantities import declare_metric
from .core.registering import register
from .envs import list_envs, make
from .envs.base import Env, TimeStep
from .envs.canvas import Canvas
from .envs.closed_form import iterated_returns
from .envs.contract import check_env
from .envs.grid import Beam, GridGame, Layer, Players, Rng, Sanctions, SanctionsGame, Shot, Sight
from .envs.observation import Observation
from .envs.resetting import auto_reset
from .envs.spaces import Box, Discrete
from .envs.strategies import Strategy
from .envs.wrappers import Wrapper
from .envs.wrappers.mechanism import GameStep, Mechanism, Settlement
from .evaluation.collusion import Collusion
from .evaluation.evaluators import Evaluator
from .interop import from_jaxmarl, to_jaxmarl, to_melting_pot, to_pettingzoo
from .jobs.audit import audit_agents
from .jobs.comparison.run import compare_methods
from .jobs.evaluate import evaluate_run
from .jobs.report import write_report
from .jobs.round_robin.run import play_round_robin
from .jobs.run_experiment import run_experiment
from .jobs.run_result import load_run
from .jobs.tournament import play_tournament
from .jobs.train_agents import train_agents
from .jobs.watch import watch
from .learners.advantages import GAE, LOQA, Advantage, Alignment, CoinAlignment, Experience
from .learners.base import Algorithm
from .learners.exact.learner import Exact
from .learners.exact.rules import COLA, LOLA2018, POLA, SOS, ExactLOLA, LookAhead, Naive, Rule
from .learners.learner import Learner
from .learners.lio import LIO
from .learners.lola import LOLA
from .learners.maddpg.algorithm import MADDPG
from .learners.meta.algorithm import MetaShaper
from .learners.meta.outer import ES, OuterOptimizer, OuterPPO
from .learners.mixed import Mixed
from .learners.on_policy.learner import OnPolicy
from .learners.on_policy.loss_terms import LossTerm, Minibatch
from .learners.opponents import Opponents
from .learners.parts.hooks import RewardTransform
from .learners.parts.optimiser import Optimizer
from .learners.parts.outlook import Outlook
from .learners.parts.replay import Fifo
from .learners.parts.rollout import Steps, collect, start_games
from .learners.q_learning.learner import QLearning
from .learners.q_learning.nfsp import NFSP
from .learners.solvers.mmd import TabularMMD
from .learners.solvers.psro import PSRO
from .learners.tabular_q.learner import TabularQ
from .storage.saved_agents import load_agent

__version__: str
__all__ = [
    "COLA",
    "ES",
    "GAE",
    "GRU",
    "LIO",
    "LOLA",
    "LOLA2018",
    "LOQA",
    "MADDPG",
    "MLP",
    "MPNN",
    "NFSP",
    "POLA",
    "PSRO",
    "SOS",
    "Advantage",
    "Agent",
    "Algorithm",
    "Alignment",
    "Attention",
    "Beam",
    "Box",
    "Canvas",
    "CoinAlignment",
    "Collusion",
    "ConfigError",
    "Discrete",
    "Env",
    "Evaluator",
    "Exact",
    "ExactLOLA",
    "Experience",
    "Fifo",
    "GameStep",
    "GridGame",
    "Layer",
    "Learner",
    "LookAhead",
    "LossTerm",
    "Mechanism",
    "MetaShaper",
    "Minibatch",
    "Mixed",
    "Naive",
    "Network",
    "NetworkPolicy",
    "Observation",
    "OnPolicy",
    "Opponents",
    "Optimizer",
    "OuterOptimizer",
    "OuterPPO",
    "Outlook",
    "PayingPolicy",
    "Players",
    "Policy",
    "QLearning",
    "RewardTransform",
    "Rng",
    "Rule",
    "Sanctions",
    "SanctionsGame",
    "Settlement",
    "Shot",
    "Sight",
    "Steps",
    "Strategy",
    "TabularMMD",
    "TabularQ",
    "TimeStep",
    "Wrapper",
    "alpha_rank",
    "audit_agents",
    "auto_reset",
    "check_env",
    "check_network",
    "collect",
    "compare_methods",
    "declare_metric",
    "evaluate_run",
    "fixation_probabilities",
    "from_jaxmarl",
    "iterated_returns",
    "leaf",
    "list_envs",
    "load_agent",
    "load_run",
    "make",
    "nash_average",
    "play_round_robin",
    "play_tournament",
    "rate",
    "register",
    "replicator",
    "run_experiment",
    "scripted_agent",
    "start_games",
    "static",
    "to_jaxmarl",
    "to_melting_pot",
    "to_pettingzoo",
    "train_agents",
    "watch",
    "write_report",
]
