"""Serving on the loopback address."""

import logging
import os
import socket

import waitress
from flask import Flask

from wordkin.errors import SettingsError

LOOPBACK = "127.0.0.1"


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise SettingsError(
            f"cannot serve on port {port}: {os.strerror(error.errno or 0)}. "
            "Choose another with port=; port=0 takes any free one."
        ) from error


def address_of(listener: socket.socket, token: str) -> str:
    return f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token={token}"


def serve(app: Flask, listener: socket.socket) -> None:
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # fast typing is no overload
    waitress.serve(
        app,
        sockets=[listener],
        threads=8,
        max_request_header_size=64 * 1024,  # the address, and other local programs' cookies
        max_request_body_size=1 << 20,  # a pasted text
        channel_request_lookahead=1,  # lets a request see that its client has left
    )
