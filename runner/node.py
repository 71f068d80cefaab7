"""A manager or a worker, as a process: python -m runner.node SETTINGS.json

`-` reads the settings from standard input. With a log file as a second argument, it only tells
the fleet that this machine failed to boot.
"""

import logging
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from runner import backends
from runner.backends.protocols import Backend, Host
from runner.errors import BackendError
from runner.logs import StoreHandler
from runner.protocol import FleetKeys, NodeSettings

log = logging.getLogger("runner.node")


def run_manager(
    settings: NodeSettings, backend: Backend, host: Host, flush: Callable[[], None]
) -> None:
    from runner.manager.manager import Manager

    # It keeps nothing that the store does not, so it can go at any moment.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    manager = Manager(backend, settings.fleet, settings.generation, host.id)
    beaten = 0.0
    while True:
        if (began := time.monotonic()) - beaten >= 1:
            beaten = began
            with suppress(BackendError):
                host.heartbeat()
        if (pause := manager.step()) is None:
            break
        time.sleep(max(0.0, began + pause - time.monotonic()))
    flush()
    manager.fleet.stop_manager()


def run_worker(settings: NodeSettings, backend: Backend, host: Host) -> None:
    from runner.worker.supervisor import Supervisor

    supervisor = Supervisor(settings, backend, host)
    signal.signal(signal.SIGTERM, lambda *_: supervisor.stop())
    supervisor.run()


def main(settings_file: str, boot_log: str = "") -> int:
    text = sys.stdin.buffer.read() if settings_file == "-" else Path(settings_file).read_bytes()
    settings = msgspec.json.decode(text, type=NodeSettings)
    backend, host = backends.for_node(settings)
    keys, node = FleetKeys(settings.fleet), f"{settings.role}-{host.id}"
    if boot_log:
        key = keys.boot_failures(settings.generation) + node
        backend.store.put(key, Path(boot_log).read_bytes()[-100_000:])
        return 1
    handler = StoreHandler(backend.store, keys.logs, node, interval=max(1.0, 10 * backend.pace))
    logging.getLogger("runner").addHandler(handler)
    logging.getLogger("runner").setLevel(logging.INFO)
    log.info("started generation=%d", settings.generation)
    try:
        if settings.role == "manager":
            run_manager(settings, backend, host, handler.flush)
        else:
            run_worker(settings, backend, host)
    except Exception:
        log.exception("crashed")
        traceback.print_exc()
        return 1
    finally:
        handler.flush()
    return 0


if __name__ == "__main__":
    os._exit(main(*sys.argv[1:]))  # Without waiting for abandoned downloads.
