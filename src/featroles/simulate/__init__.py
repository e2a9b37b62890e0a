"""Simulated data with known truth, as it is or under manipulation."""

from featroles.simulate.lucas_tables import LUCAS_MANIPULATED, LUCAS_TARGET, lucas, lucas_network
from featroles.simulate.network_files import read_network
from featroles.simulate.networks import MANIPULATIONS, Network
from featroles.simulate.random_networks import KINDS, network_on, random_network
from featroles.simulate.stand_ins import StandIn, stand_in

__all__ = [
    "KINDS",
    "LUCAS_MANIPULATED",
    "LUCAS_TARGET",
    "MANIPULATIONS",
    "Network",
    "StandIn",
    "lucas",
    "lucas_network",
    "network_on",
    "random_network",
    "read_network",
    "stand_in",
]
