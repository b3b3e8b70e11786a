"""Running the train command from tests."""

import subprocess
import sys

from jaxmarl_social import train
from jaxmarl_social.cli.process import run_command
from jaxmarl_social.config.arguments import parse
from jaxmarl_social.config.request import resolve

# One small program, so that every test that uses it hits the compilation cache.
TINY = [
    "algo=pg",
    "algo.advantage=alignment",
    "algo.network.hidden=[4]",
    "algo.num_envs=4",
    "algo.rollout_steps=5",
    "algo.pool={size:3,every:2,groups:2}",
    "evaluation.evaluators=[self_play]",
    "evaluation.episodes=4",
    "final_rounds=2",
    "seeds=3",
    "log_every=4",
]


def run(*arguments):
    """The exit code, in this process."""
    return run_other(train, *arguments)


def request_of(*arguments):
    parsed = parse([str(argument) for argument in arguments])
    return resolve(parsed.values, parsed.config_dir, default_out="runs/never-written")


def untuned_settings(*arguments):
    return request_of(*arguments, "tuned=false").settings


def start(*arguments, prelude=""):
    """The command as a process of its own, after the Python code in `prelude`."""
    code = f"{prelude}\nimport runpy\nrunpy.run_module('jaxmarl_social.train', run_name='__main__')"
    command = [sys.executable, "-u", "-c", code, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def run_other(module, *arguments):
    """As `run`, for another command's module."""
    return run_command(module.main, module.help_text, [str(argument) for argument in arguments])
