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
_CHUNK_BYTES = 1 << 18
_BULK_BYTES = 1 << 14
_MAPS = {*range(0x80, 0x90), 0xDE, 0xDF}
_SHORT_ARRAYS = range(0x90, 0xA0)
_LONG_ARRAY_HEADER_BYTES = {0xDC: 3, 0xDD: 5}
_FLOAT_TYPES: dict[int, np.dtype] = {0xCA: np.dtype(">f4"), 0xCB: np.dtype(">f8")}


class Decoder:
    """Bytes in, messages out, with long runs of floats as float32 arrays.

    A depth image travels as one tagged float a pixel. Reading those in place is several times
    quicker than making a Python float of each. Buffers are reused, since fresh pages are slow.
    """

    def __init__(self) -> None:
        # Messages carry no length, so one unpacker runs ahead to find where each ends.
        self._scout, self._reader = (
            msgpack.Unpacker(max_buffer_size=MAX_REPLY_BYTES, unicode_errors="replace")
            for _ in range(2)
        )
        self._bytes = np.empty(_CHUNK_BYTES, np.uint8)
        self._start = self._end = 0  # positions in the stream of what `_bytes` holds

    def feed(self, chunk: bytes | memoryview) -> list[Any]:
        """The messages that this chunk completes."""
        self._scout.feed(chunk)
        self._reader.feed(chunk)
        held = self._end - self._start
        if held + len(chunk) > len(self._bytes):
            self._bytes = np.resize(self._bytes, 2 * (held + len(chunk)))
        self._bytes[held : held + len(chunk)] = np.frombuffer(chunk, np.uint8)
        self._end += len(chunk)
        messages = []
        with contextlib.suppress(msgpack.OutOfData):
            while True:
                self._scout.skip()
                is_bulky = self._scout.tell() - self._reader.tell() >= _BULK_BYTES
                messages.append(self._read() if is_bulky else self._reader.unpack())
        if messages:
            rest = self._bytes[self._reader.tell() - self._start : self._end - self._start]
            self._bytes[: len(rest)], self._start = rest, self._reader.tell()
        return messages

    def _read(self) -> Any:
        reader = self._reader
        ahead = self._bytes[reader.tell() - self._start : self._scout.tell() - self._start]
        kind = int(ahead[0])
        if kind in _MAPS:
            return {reader.unpack(): self._read() for _ in range(reader.read_map_header())}
        if kind in _SHORT_ARRAYS:
            return [self._read() for _ in range(reader.read_array_header())]
        if header := _LONG_ARRAY_HEADER_BYTES.get(kind):
            count = int.from_bytes(ahead[1:header].tobytes())
            if count and (dtype := _FLOAT_TYPES.get(int(ahead[header]))) is not None:
                step = 1 + dtype.itemsize
                tags = ahead[header : header + count * step : step]
                if len(tags) == count and (tags == tags[0]).all():
                    for left in range(header + count * step, 0, -_BULK_BYTES):
                        reader.read_bytes(min(left, _BULK_BYTES))
                    return np.ndarray(count, dtype, ahead, header + 1, (step,)).astype(np.float32)
        return reader.unpack()


class Connection:
    """One TCP connection. After `ConnectionLostError` it is closed; make another."""

    def __init__(self, host: str, port: int, timeout_s: float) -> None:
        self.timeout_s = timeout_s
        self._socket = socket.create_connection((host, port), timeout_s)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._decoder = Decoder()
        self._chunk = memoryview(bytearray(_CHUNK_BYTES))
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
                reason = str(error) or "the reply is malformed or too large"
                raise ConnectionLostError(f"{method} failed: {reason}") from error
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
            self._socket.settimeout(max(deadline - time.monotonic(), 1e-6))
            if not (received := self._socket.recv_into(self._chunk)):
                raise ConnectionError("the server closed the connection")
            for message in self._decoder.feed(self._chunk[:received]):
                match message:
                    case [1, int(id_), refusal, result] if id_ in ids and id_ not in replies:
                        replies[id_] = refusal, result
                        deadline = time.monotonic() + self.timeout_s
                    case _:
                        raise ValueError("the reply is not a MessagePack-RPC answer to it")
        return [replies[id_] for id_ in ids]
