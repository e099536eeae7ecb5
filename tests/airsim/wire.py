"""The stand-in's transport: rpclib's rules on argument counts and types, on a free loopback port.

It shares no code with airsim_envs, so that a mistake in one shows against the other.
"""

import contextlib
import socket
import socketserver
import threading

import msgpack
import numpy as np

VECTOR = {"x_val": float, "y_val": float, "z_val": float}
QUATERNION = {"w_val": float, **VECTOR}
POSE = {"position": VECTOR, "orientation": QUATERNION}
REQUEST = {"camera_name": str, "image_type": int, "pixels_as_float": bool, "compress": bool}


class Refusal(Exception):
    """An error reply."""


class Hangup(Exception):
    """Send these bytes, if any, and close the connection."""


class Silence(Exception):
    """Never reply."""


def convert(value, kind, arrays):
    """Structs come out as dicts. A missing field, which rpclib would leave unset, is refused."""
    if isinstance(kind, dict):
        if arrays and isinstance(value, list) and len(value) == len(kind):
            value = dict(zip(kind, value, strict=True))
        elif arrays or not isinstance(value, dict) or not value.keys() >= kind.keys():
            raise Refusal("threw an exception. The exception contained this information: bad_cast")
        return {name: convert(value[name], field, arrays) for name, field in kind.items()}
    if isinstance(kind, list) and isinstance(value, list):
        return [convert(item, kind[0], arrays) for item in value]
    if kind is str and isinstance(value, bytes):
        return value.decode()
    if kind is float and type(value) in (int, float):
        return float(np.float32(value))
    if type(value) is kind:
        return value
    raise Refusal("threw an exception. The exception contained this information: bad_cast")


def pack(value, arrays):
    """Dicts are structs, and a NumPy array is a vector of float32."""
    packer = msgpack.Packer(use_single_float=True)
    if isinstance(value, np.ndarray):
        floats = np.empty(value.size, [("tag", "u1"), ("value", ">f4")])
        floats["tag"], floats["value"] = 0xCA, value.ravel()
        return packer.pack_array_header(value.size) + floats.tobytes()
    if isinstance(value, dict) and not arrays:
        fields = [packer.pack(name) + pack(field, arrays) for name, field in value.items()]
        return b"".join([packer.pack_map_header(len(value)), *fields])
    if isinstance(value, dict | list):
        items = [pack(item, arrays) for item in (value.values() if type(value) is dict else value)]
        return b"".join([packer.pack_array_header(len(items)), *items])
    return packer.pack(value)


class RpcServer:
    """Subclasses give `signatures` (method -> argument kinds), `arrays` and the methods."""

    arrays = False

    def __init__(self):
        self.signatures = {}
        self.calls = []  # (method, converted arguments) of each accepted call
        self.lock = threading.RLock()
        self._sockets = []
        outer = self

        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                with contextlib.suppress(OSError):
                    outer._serve(self.request)

        self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
        self._server.daemon_threads = True
        self.port = self._server.server_address[1]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
        for connection in self._sockets:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _serve(self, connection):
        self._sockets.append(connection)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        unpacker = msgpack.Unpacker()
        while chunk := connection.recv(1 << 16):
            unpacker.feed(chunk)
            # The real server has several workers, so pipelined calls must not rely on order.
            for _, id_, method, arguments in reversed(list(unpacker)):
                try:
                    with self.lock:
                        reply = b"\xc0" + self.answer(method, arguments)
                except Refusal as refusal:
                    reply = msgpack.packb(f"rpclib: '{method}' {refusal}") + b"\xc0"
                except Silence:
                    continue
                except Hangup as hangup:
                    connection.sendall(b"".join(hangup.args))
                    return
                except Exception as error:  # as rpclib does; the official client hangs on a close
                    reply = msgpack.packb(f"'{method}' threw an exception: {error!r}") + b"\xc0"
                connection.sendall(b"\x94\x01" + msgpack.packb(id_) + reply)

    def answer(self, method, arguments):
        if method not in self.signatures:
            raise Refusal("server could not find function")
        kinds = self.signatures[method]
        if len(arguments) != len(kinds):
            raise Refusal(f"was called with an invalid number of arguments. Expected: {len(kinds)}")
        values = [convert(*pair, self.arrays) for pair in zip(arguments, kinds, strict=True)]
        self.calls.append((method, values))
        return pack(getattr(self, method)(*values), self.arrays)
