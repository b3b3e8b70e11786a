"""Nested options whose default is another option, such as a critic's network."""

from collections.abc import Mapping
from typing import Any, ClassVar

from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import within


class Inheriting(Component):
    """A mapping without a name changes the default of such an option, as in `critic={"network": {"hidden": [8]}}`."""

    _inheriting: ClassVar[tuple[str, ...]] = ()  # their keys, each `name` or `group.name`

    def _inherited(self, key: str) -> Component:
        """The default of one of them, once the other options are checked."""
        raise NotImplementedError

    def _check_options(self) -> None:
        changes = {key: self._take_changes(key) for key in self._inheriting}
        super()._check_options()
        for key, options in changes.items():
            if options is None:
                continue
            with within(key):
                value = self._inherited(key).replace(**options)
            group, _, name = key.rpartition(".")
            self._set(**{group: getattr(self, group).replace(**{name: value})} if group else {name: value})

    def _take_changes(self, key: str) -> dict[str, Any] | None:
        """The mapping at `key`, if it has no name. None then stands in its place."""
        group, _, name = key.rpartition(".")
        options = getattr(self, group) if group else {name: getattr(self, name)}
        changes = options.get(name) if isinstance(options, Mapping) else None
        if not isinstance(changes, Mapping) or "name" in changes:
            return None
        self._set(**{group: {**options, name: None}} if group else {name: None})
        return {str(option): value for option, value in changes.items()}
