"""The on-policy learner, seated alone."""

from jaxmarl_social.algorithms.on_policy.learner import ActorCritic
from jaxmarl_social.algorithms.on_policy.options import OnPolicyOptions
from jaxmarl_social.algorithms.parts.lineup import Lineup
from jaxmarl_social.algorithms.parts.snapshots import Pool
from jaxmarl_social.algorithms.self_play import SelfPlay
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import static


class OnPolicy(OnPolicyOptions, SelfPlay):
    """Policy gradient, PPO, MAPPO, Advantage Alignment or LOQA, against itself, a fixed opponent or a `pool`."""

    learner_type = ActorCritic

    pool: Pool | None = static(None)

    @property
    def snapshots(self) -> Pool | None:
        return self.pool

    @property
    def store_sizes(self) -> tuple[str, ...]:
        return ("pool.size",) if self.pool else ()

    def _line_up(self) -> Lineup:
        if not self.pool:
            return super()._line_up()
        with within("pool"):
            if self.opponent:
                raise ConfigError("cannot be combined with a fixed opponent.")
            if self.num_envs % self.pool.groups:
                raise ConfigError(f"{self.pool.groups} does not divide num_envs, {self.num_envs}.", "groups")
            return self.pool.lineup(self.env, self.learner.sets)
