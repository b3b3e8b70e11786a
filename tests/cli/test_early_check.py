import subprocess
import sys

import pytest

MISTAKES = {
    "train": "sedes=4 seeds=0 +exp=ipd_a device=gpo checkpoints.evry=2 resume=nowhere",
    "tournament": "episdes=2 score=retrun",
    "evaluate": "rn=a",
    "report": "gifs=3",
}


@pytest.mark.parametrize("command", MISTAKES)
def test_a_mistake_is_refused_without_loading_jax(command, pytestconfig):
    code = (
        f"import sys\nfrom jaxmarl_social import {command} as command\n"
        "from jaxmarl_social.cli.process import run_command\n"
        "print({run_command(command.main, None, [word]) for word in sys.argv[1:]}, 'jax' in sys.modules)"
    )
    arguments = [sys.executable, "-c", code, *MISTAKES[command].split()]
    result = subprocess.run(arguments, capture_output=True, text=True, cwd=pytestconfig.rootpath)
    assert result.stdout.strip() == "{2} False", result.stderr
