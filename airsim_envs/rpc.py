"""MessagePack-RPC on a socket, as rpclib speaks it."""

import contextlib
import socket
import time
from collections.abc import Iterable, Sequence
from typing import Any

import msgpack
import numpy as np

from airsim_envs.errors import ConnectionLostError, RemoteError, ReplyTimeoutError

MAX_REPLY_BYTES = 512 << 20  # an 8K scene, mask and depth take 365 MB
_CALLS_IN_FLIGHT = 64  # few enough that neither side's socket buffer fills
_DRAIN_S = 1.0
_BULK_BYTES = 1 << 14
_MAPS = {*range(0x80, 0x90), 0xDE, 0xDF}
_SHORT_ARRAYS = range(0x90, 0xA0)
_LONG_ARRAY_HEADER_BYTES = {0xDC: 3, 0xDD: 5}
_FLOAT_TYPES = {b"\xca": np.dtype(">f4"), b"\xcb": np.dtype(">f8")}


def decode(message: bytes) -> Any:
    """Unpack one message, with long runs of floats as float32 arrays.

    A depth image travels as one tagged float a pixel. Reading those in place is several times
    quicker than making a Python float of each.
    """
    if len(message) < _BULK_BYTES:
        return msgpack.unpackb(message, unicode_errors="replace")
    unpacker = msgpack.Unpacker(max_buffer_size=len(message), unicode_errors="replace")
    unpacker.feed(message)

    def read() -> Any:
        at = unpacker.tell()
        if message[at] in _MAPS:
            return {unpacker.unpack(): read() for _ in range(unpacker.read_map_header())}
        if message[at] in _SHORT_ARRAYS:
            return [read() for _ in range(unpacker.read_array_header())]
        if message[at] in _LONG_ARRAY_HEADER_BYTES:
            start = at + _LONG_ARRAY_HEADER_BYTES[message[at]]
            count, tag = int.from_bytes(message[at + 1 : start]), message[start : start + 1]
            if tag in _FLOAT_TYPES:
                step = 1 + _FLOAT_TYPES[tag].itemsize
                end = start + count * step
                if message[start:end:step] == tag * count:
                    unpacker.read_bytes(end - at)
                    floats = np.ndarray(count, _FLOAT_TYPES[tag], message, start + 1, (step,))
                    return floats.astype(np.float32)
        return unpacker.unpack()

    return read()


class Connection:
    """One TCP connection. After `ConnectionLostError` it is closed; make another."""

    def __init__(self, host: str, port: int, timeout_s: float) -> None:
        self.timeout_s = timeout_s
        self._socket = socket.create_connection((host, port), timeout_s)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # Messages carry no length, so this unpacker is kept only to find where each ends.
        self._framer = msgpack.Unpacker(max_buffer_size=MAX_REPLY_BYTES)
        self._consumed_bytes = 0
        self._surplus = b""
        self._next_id = 0

    def close(self) -> None:
        self._socket.close()

    def drain(self) -> None:
        """Close once the server has run what it was sent, so that it cannot undo later calls."""
        deadline = time.monotonic() + _DRAIN_S
        with contextlib.suppress(OSError), self._socket:
            self._socket.settimeout(_DRAIN_S)
            self._socket.shutdown(socket.SHUT_WR)
            while self._socket.recv(1 << 20) and time.monotonic() < deadline:
                pass

    def call(self, method: str, *args: Any) -> Any:
        return self.call_each(method, [args])[0]

    def call_each(self, method: str, arguments: Iterable[Sequence[Any]]) -> list[Any]:
        """Send many calls without waiting for each. The server runs them in any order."""
        calls = list(arguments)
        results: list[Any] = []
        for start in range(0, len(calls), _CALLS_IN_FLIGHT):
            try:
                replies = self._exchange(method, calls[start : start + _CALLS_IN_FLIGHT])
            except TimeoutError as error:
                self.close()
                raise ReplyTimeoutError(f"{method} got no reply in {self.timeout_s:g} s") from error
            except (
                OSError,
                ValueError,
                TypeError,
                RecursionError,
                msgpack.UnpackException,
            ) as error:
                self.close()
                raise ConnectionLostError(f"{method} failed: {error}") from error
            for refusal, result in replies:
                if refusal is not None:
                    raise RemoteError(f"The simulator refused {method}: {refusal}")
                results.append(result)
        return results

    def _exchange(self, method: str, calls: Sequence[Sequence[Any]]) -> list[tuple[Any, Any]]:
        ids = [(self._next_id + offset) % 2**32 for offset in range(len(calls))]
        self._next_id += len(calls)
        requests = ([0, id_, method, args] for id_, args in zip(ids, calls, strict=True))
        self._socket.settimeout(self.timeout_s)
        self._socket.sendall(b"".join(map(msgpack.packb, requests)))
        replies: dict[int, tuple[Any, Any]] = {}
        deadline = time.monotonic() + self.timeout_s
        while len(replies) < len(ids):
            match decode(self._receive(deadline)):
                case [1, int(id_), refusal, result]:
                    if id_ in ids and id_ not in replies:
                        replies[id_] = refusal, result
                        deadline = time.monotonic() + self.timeout_s
                case _:
                    raise ValueError("the reply is not MessagePack-RPC")
        return [replies[id_] for id_ in ids]

    def _receive(self, deadline: float) -> bytes:
        chunks, received_bytes = [self._surplus], len(self._surplus)
        while True:
            with contextlib.suppress(msgpack.OutOfData):
                self._framer.skip()
                break
            self._socket.settimeout(max(deadline - time.monotonic(), 1e-6))
            chunks.append(self._socket.recv(1 << 20))
            received_bytes += len(chunks[-1])
            if not chunks[-1]:
                raise ConnectionError("the server closed the connection")
            if received_bytes > MAX_REPLY_BYTES:
                raise ValueError(f"the reply is over {MAX_REPLY_BYTES >> 20} MiB")
            self._framer.feed(chunks[-1])
        size = self._framer.tell() - self._consumed_bytes
        self._consumed_bytes += size
        received = b"".join(chunks)
        self._surplus = received[size:]
        return received[:size]
