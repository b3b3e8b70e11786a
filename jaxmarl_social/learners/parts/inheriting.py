"""A network whose default follows from other options, such as a critic's."""

from collections.abc import Mapping
from typing import Any, ClassVar

from jaxmarl_social.agents.networks import Network
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import within


class InheritsNetwork(Component):
    """A mapping without a name changes that default, as in `critic={"network": {"hidden": [8]}}`."""

    _inheriting: ClassVar[str]  # the network's key, as `name` or `group.name`

    def _inherited_network(self) -> Network:
        """The default, once the other options are checked."""
        raise NotImplementedError

    def prepare(self) -> dict[str, Any]:
        group, _, name = self._inheriting.rpartition(".")
        options = getattr(self, group) if group else {name: getattr(self, name)}
        changes = options.get(name) if isinstance(options, Mapping) else None
        if not isinstance(changes, Mapping) or "name" in changes:
            return {}

        def arguments_with(network: Network | None) -> dict[str, Any]:
            return {group: {**options, name: network}} if group else {name: network}

        others = self.bound_to(**arguments_with(None))
        others._check_options()
        with within(self._inheriting):
            return arguments_with(others._inherited_network().replace(**{str(key): x for key, x in changes.items()}))
