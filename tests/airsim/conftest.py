from contextlib import ExitStack

import pytest

from tests.airsim.standin import StandIn
from tests.airsim.upstream import SunClock


@pytest.fixture
def serve(worlds):
    """Start stand-ins on free loopback ports. None may have been sent what crashes Unreal."""
    servers = []
    with ExitStack() as stack:

        def start(world, *arguments, **options):
            servers.append(stack.enter_context(StandIn(world, *arguments, **options)))
            return servers[-1]

        yield start
    assert [crash for server in servers for crash in server.crashes] == []


@pytest.fixture(scope="session")
def worlds():
    """Shared, because each remembers the pictures it has drawn."""
    from tests.airsim import levels

    worlds = {name: getattr(levels, name)() for name in ("blocks", "village", "savannah")}
    # Compiling the kernels inside a server's first reply could outlast the client's patience.
    village = worlds["village"]
    village.render(village.actors, levels.at(0, 0, -20), 60, (32, 32), SunClock(), {})
    return worlds
