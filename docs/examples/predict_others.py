"""An auxiliary head that predicts the other seats' actions: a loss term with weights of its own.

    python -m jaxmarl_social.train --plugin predict_others.py env=ipd algo=ppo 'algo.loss_terms=[predict_others]'

This is agent modelling as an auxiliary task, after Hernandez-Leal, Kartal and Taylor 2019 (arXiv 1907.09597).
"""

import jax
import jax.numpy as jnp
import optax

import jaxmarl_social as js


@js.register("predict_others")
class PredictOthers(js.LossTerm):
    """The cross-entropy of a linear head on the policy's features, which are trained by it too."""

    weight: float = js.leaf(0.5, at_least=0)

    def init(self, key: jax.Array, env: js.Env, width: int) -> dict[str, jax.Array]:
        if not isinstance(env.action_space, js.Discrete) or env.action_space.parts:
            raise js.ConfigError("predict_others needs single discrete actions.")
        outputs = (env.num_agents - 1, env.action_space.choices)
        return {"kernel": 0.01 * jax.random.normal(key, (width, *outputs)), "bias": jnp.zeros(outputs)}

    def __call__(self, batch: js.Minibatch, params: dict[str, jax.Array]) -> tuple[jax.Array, dict]:
        logits = jnp.tensordot(batch.features, params["kernel"], 1) + params["bias"]  # [rows, others, choices]
        errors = optax.softmax_cross_entropy_with_integer_labels(logits, batch.others_action)
        counted = batch.current[:, None] & batch.others_active
        loss = (counted * errors).sum() / jnp.maximum(counted.sum(), 1)
        right = counted & (logits.argmax(-1) == batch.others_action)
        return self.weight * loss, {"prediction_accuracy": js.rate(right.sum(), counted.sum())}
