"""Adapters to and from other libraries, which the extra `interop` installs."""

from typing import TYPE_CHECKING, Any

from jaxmarl_social.envs.base import Env

if TYPE_CHECKING:
    from jaxmarl_social.agents.base import Agent


def to_jaxmarl(env: Env, extras: bool = False) -> Any:
    """Returns `env` as a JaxMARL `MultiAgentEnv`, whose agents are called `agent_0`, `agent_1` and so on.

    An observation is one float32 vector of the fields `vector`, `image`, `others`, `entities` and `links`.
    `get_avail_actions` gives the legal actions, although JaxMARL's `CTRolloutManager` reads them only in its own games.
    `get_world_state` gives `critic_obs`.

    Args:
        env: The game.
        extras: Whether `infos` also tell a termination from a truncation, and hold `active`, `raw_reward`, and each
            metric as `total/<name>` and `cases/<name>`.
    """
    from jaxmarl_social.interop.as_jaxmarl import AsJaxMARL

    return AsJaxMARL(env, extras)


def to_pettingzoo(env: Env, render_mode: str | None = None) -> Any:
    """Returns `env` as a PettingZoo `ParallelEnv`, whose agents are called `agent_0`, `agent_1` and so on.

    An observation is one float32 vector, and `state()` joins those of all agents. `infos` hold `action_mask`, `active`
    and `raw_reward`. An action of the wrong size, one that is not finite, or a fraction for a discrete action raises a
    `ValueError`.

    A seed may be any integer, and later resets without a seed follow from it. A pickled or deep copy finishes the
    running episode as the original does. After that, copies play the same episodes only if the original was seeded.

    Args:
        env: The game.
        render_mode: With `"rgb_array"`, `render()` returns the picture of `env.render`.
    """
    from jaxmarl_social.interop.as_pettingzoo import AsPettingZoo

    return AsPettingZoo(env, render_mode)


def to_melting_pot(agent: "Agent", env: Env, seat: int | None = None, seed: int | None = None) -> Any:
    """Returns `agent` as the `Policy` that Melting Pot's own evaluation takes. It needs Melting Pot for its sprites.

    The policy reads the real `RGB` back into the planes or pixels that the agent was trained on, and uses only the
    observations that Melting Pot gives a player. One policy can play any number of players at once.

    Args:
        agent: A trained or scripted agent.
        env: The game that it was trained on. Its map and number of players may differ from the real substrate's.
        seat: The seat whose weights play. By default it is the agent's first.
        seed: It fixes the agent's random choices, given the order in which `initial_state` is called.
    """
    from jaxmarl_social.interop.as_melting_pot import MeltingPotPolicy

    return MeltingPotPolicy(agent, env, seat, seed)


def from_jaxmarl(env: Any, **options: Any) -> Env:
    """A JaxMARL environment as a game. Give the environment, or its name and the `options` of `jaxmarl.make`.

    The adapter's own `horizon`, `sides` and `shaping` may be among the options.
    """
    from jaxmarl_social.interop.jaxmarl_game import FromJaxMARL

    adapter_options = {name: options.pop(name) for name in ("horizon", "sides", "shaping") if name in options}
    return FromJaxMARL(id=env, options=options, **adapter_options)
