"""References to other settings, such as `algo.critic_lr=${algo.lr}`, which OmegaConf resolves."""

import re
from collections.abc import Mapping
from typing import Any

from jaxmarl_social.config.grammar import PATH_KEYS, is_text
from jaxmarl_social.core.errors import ConfigError


def interpolated(settings: Mapping[str, Any]) -> dict[str, Any]:
    if "${" not in repr(settings):
        return dict(settings)

    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    try:
        return OmegaConf.to_container(OmegaConf.create(dict(settings)), resolve=True)  # type: ignore[return-value]
    except OmegaConfBaseException as error:
        raise ConfigError(f"cannot read the config: {' '.join(str(error).split()[:60])}") from None


def literal(value: Any) -> Any:
    """`value` in the form that `interpolated` turns back into it."""
    if isinstance(value, Mapping):
        return {key: literal(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [literal(entry) for entry in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def with_literal_paths(value: Any, key: str = "") -> Any:
    """Typed values, in which a `${` that is part of a path refers to nothing."""
    if isinstance(value, Mapping):
        return {name: with_literal_paths(entry, f"{key}.{name}".lstrip(".")) for name, entry in value.items()}
    if isinstance(value, list):
        return [with_literal_paths(entry, key) for entry in value]
    is_path = isinstance(value, str) and ("/" in value or key in PATH_KEYS or is_text(tuple(key.split("."))))
    return literal(value) if is_path else value
