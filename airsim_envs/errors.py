"""What can go wrong between us and a simulator. Each message is meant for the user."""


class AirSimError(Exception):
    """The base of this package's errors."""


class NoServerError(AirSimError):
    """Nothing that speaks AirSim's protocol answers at the address."""


class ConnectionLostError(AirSimError):
    """The connection broke. The simulator may have restarted."""


class ReplyTimeoutError(ConnectionLostError):
    """A call got no reply in time."""


class RemoteError(AirSimError):
    """The server refused a call."""


class BadFrameError(AirSimError):
    """A capture arrived but must not be used. Another try may succeed."""
