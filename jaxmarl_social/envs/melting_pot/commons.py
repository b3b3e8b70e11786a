"""The three Harvests and Clean Up under Melting Pot's names. Their rules are in `envs/commons/`."""

from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs.commons.cleanup import CleanUp
from jaxmarl_social.envs.commons.harvest import Harvest
from jaxmarl_social.envs.grid import packaged_maps


class OpenHarvest(Harvest):
    """Commons Harvest in an open field, where nobody can keep the others from the apples."""


class ClosedHarvest(Harvest):
    """Commons Harvest in two rooms with one door each, which the first two players start in and can defend alone."""

    substrate = "commons_harvest__closed"
    maps = packaged_maps(__package__, "harvest_closed")

    zap_length: int = static(4, at_least=1, at_most=20)
    zap_cooldown: int = static(1, at_least=0, below=2**30)
    removal: int = static(100, at_least=0, below=2**30)
    regrowth: tuple[float, ...] = leaf((0.001, 0.005, 0.025), at_least=0, at_most=1)


class PartnershipHarvest(ClosedHarvest):
    """Commons Harvest in one room with two doors, which the first two players start in and can only defend together."""

    substrate = "commons_harvest__partnership"
    maps = packaged_maps(__package__, "harvest_partnership")


class MeltingPotCleanUp(CleanUp):
    """Clean Up, in which seven players share one river and one orchard."""
