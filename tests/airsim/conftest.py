from contextlib import ExitStack

import pytest

from tests.airsim.standin import StandIn


@pytest.fixture
def serve():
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

    return {name: getattr(levels, name)() for name in ("blocks", "village", "savannah")}
