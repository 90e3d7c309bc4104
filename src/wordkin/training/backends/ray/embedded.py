"""A Ray for one run, which stays on the loopback address and contacts no other host."""

import os
import secrets
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import ray

_HOME = "USERPROFILE" if os.name == "nt" else "HOME"


def _token_file() -> Path:
    """Made where Ray would make it, since the process keeps its first token for later clusters."""
    path = Path.home() / ".ray" / "auth_token"
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(secrets.token_hex(32))
    return path


@contextmanager
def _environment(changes: dict[str, str]) -> Iterator[None]:
    """`patch.dict` would empty the whole environment for a moment, under Ray's threads."""
    before = {name: os.environ[name] for name in changes if name in os.environ}
    os.environ.update(changes)
    try:
        yield
    finally:
        os.environ.update(before)
        for name in changes.keys() - before.keys():
            del os.environ[name]


@contextmanager
def embedded_ray(**options: Any) -> Iterator[None]:
    # The actors need the real home, which holds the credentials of stores.
    actors = {"env_vars": {_HOME: str(Path.home())}}
    with (
        tempfile.TemporaryDirectory(prefix="wordkin-") as home,
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False, create=True),
    ):
        # Without this file Ray asks which cloud it is in, even with its usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        environment = {
            _HOME: home,
            "PYTHONUSERBASE": site.getuserbase(),  # Ray itself may be installed there
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # ENABLE_RAY_CLUSTER, for its processes
        }
        if not {"RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH"} & os.environ.keys():
            environment["RAY_AUTH_TOKEN_PATH"] = str(_token_file())
        try:
            with _environment(environment):
                ray.init("local", include_dashboard=False, runtime_env=actors, **options)
            yield
        finally:
            ray.shutdown()
