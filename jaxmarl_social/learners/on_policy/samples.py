"""A valued rollout, arranged as the advantage and the loss read it."""

from collections.abc import Sequence

from jax import Array

from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.observation import Observation, other_seats, seen_by
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.learners.advantages import Experience
from jaxmarl_social.learners.on_policy.critic import Critic
from jaxmarl_social.learners.on_policy.loss_terms import Minibatch
from jaxmarl_social.learners.on_policy.update import Samples
from jaxmarl_social.learners.on_policy.valuation import Values
from jaxmarl_social.learners.parts.lineup import Lineup, Seats
from jaxmarl_social.learners.parts.rollout import Steps


def experience_of(
    steps: Steps, values: Values, lineup: Lineup, reward_scale: float, gamma: float, gae_lambda: float
) -> Experience:
    return Experience(
        reward=reward_scale * steps.after.reward,
        value=values.value,
        next_value=values.next_value,
        terminated=steps.after.terminated,
        truncated=steps.after.truncated,
        t=steps.t,
        gamma=gamma,
        gae_lambda=gae_lambda,
        log_prob=steps.move.log_prob,
        action=steps.move.action,
        active=steps.before.active,
        action_values=values.action_values,
        action_mask=steps.before.action_mask,
        parameter_groups=_seats_by_weights(lineup),
    )


def rows_of(
    env: Env, steps: Steps, experience: Experience, advantage: Array, has_actor: bool, has_loss_terms: bool
) -> Minibatch:
    """Every seat's steps, `[time, games, seats, ...]`. A critic without an actor also learns from snapshots' steps."""
    before, move = steps.before, steps.move
    played = steps.current | (not has_actor)
    counted = played & before.active
    if not isinstance(env.action_space, Discrete):
        # So far from the mean, a random action would swamp the gradient of the standard deviation, and shrink it.
        counted &= ~steps.explored
    rows = Minibatch(before.action_mask, move.action, move.log_prob, advantage, experience.value, None, played, counted)
    if not has_loss_terms:
        return rows
    others = other_seats(env.num_agents)
    return rows._replace(
        probs=move.probs,
        reward=experience.reward,
        next_obs=steps.after.obs,
        others_action=move.action[:, :, others],
        others_active=before.active[:, :, others],
    )


def samples_of(
    env: Env, critic: Critic, steps: Steps, rows: Minibatch, seats: Sequence[int], targets: Array
) -> Samples:
    """What `fit` needs of `seats`, whose critic is fitted to `targets`, `[time, games, len(seats)]`."""
    seen = seen_by((steps.before.obs, critic.inputs(steps.before), baseline_inputs(env, critic, steps)), seats, axis=2)
    return Samples(steps.first, *seen, seen_by(rows, seats, axis=2)._replace(target=targets))


def baseline_inputs(env: Env, critic: Critic, steps: Steps) -> Observation | None:
    return critic.baseline_inputs(env, steps.before, steps.move.action) if critic.sees_actions else None


def _seats_by_weights(lineup: Lineup) -> tuple[Seats, ...]:
    """Every seat of the game, grouped by the weights that play it. Snapshots count as the weights they copy."""
    groups: dict[Seats, list[int]] = {}
    for block in lineup:
        groups.setdefault(block.owner, []).extend(block.seats)
    return tuple(tuple(sorted(seats)) for seats in groups.values())
