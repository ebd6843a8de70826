"""A fork server that imports the libraries once and forks a process for each local job.

The import time exceeds any job's runtime in a small study. Each job runs in a separate process,
with the log, environment and exit status of the client command that Snakemake started.
"""

import atexit
import gc
import marshal
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from select import select

# Environment variable through which `rocdist run` passes the server's address to Snakemake.
ADDRESS_VARIABLE = "ROCDIST_SERVER"

_STEPS_COMMAND = [sys.executable, "-P", "-m", "rocdist.steps"]
_CLIENT_COMMAND = [sys.executable, "-I", "-S", str(Path(__file__).with_name("client.py"))]


def build_job_command(*, use_server: bool) -> list[str]:
    """Return the command that runs a job, without the trailing arguments of `rocdist.steps`.

    It is the fork server's client if `use_server` is true and the server is available.
    """
    return (
        [*_CLIENT_COMMAND, address]
        if use_server and (address := start_server())
        else _STEPS_COMMAND
    )


@cache
def start_server() -> str:
    """Return the fork server's socket address, or "" if the server cannot start.

    A server is started unless the parent process passed an address in `ADDRESS_VARIABLE`. The
    server exits with the process that started it.
    """
    if ADDRESS_VARIABLE in os.environ:
        return os.environ.pop(ADDRESS_VARIABLE)
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
        socket_directory = tempfile.mkdtemp(prefix="rocdist-")  # Accessible only to its owner
        atexit.register(shutil.rmtree, socket_directory, ignore_errors=True)
        listener.bind(address := f"{socket_directory}/jobs")
        listener.listen()
        server = subprocess.Popen(
            [*_STEPS_COMMAND, "--serve", str(listener.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # OpenBLAS reads it on import.
        )
        atexit.register(server.communicate)
        atexit.register(server.terminate)
        return address
    return ""


def serve_jobs(
    listener_descriptor: int, run_job: Callable[..., None], preload_steps: Iterable[object]
) -> None:
    """Call `run_job` in a forked process for each client, until standard input is closed.

    `listener_descriptor` is the file descriptor of the listening socket. `preload_steps` is an
    iterable that imports libraries, and is advanced whenever no connection is pending.
    """
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Exit on Ctrl-C without a traceback.
    listener, fork_context = socket.socket(fileno=listener_descriptor), get_context("fork")

    def accept_clients(timeout: float | None) -> None:
        while ready := select([sys.stdin, listener], [], [], timeout)[0]:
            if sys.stdin in ready:
                for job in fork_context.active_children():
                    job.terminate()
                sys.exit()
            with listener.accept()[0] as client:
                gc.freeze()  # Garbage collection in a fork would copy every shared page.
                fork_context.Process(
                    target=_handle_client, args=(client, listener, run_job)
                ).start()

    gc.disable()
    with suppress(Exception):  # An import error is reported by the job that needs the library.
        for _ in preload_steps:
            accept_clients(0)
    accept_clients(None)


def _handle_client(
    client: socket.socket, listener: socket.socket, run_job: Callable[..., None]
) -> None:
    """Call `run_job` for the request on the socket `client`, and send back the exit status.

    The job uses the client's stdout, stderr, working directory and environment variables.
    """
    listener.close()
    os.register_at_fork(after_in_child=client.close)
    for stream_descriptor, descriptor in enumerate(socket.recv_fds(client, 1, 2)[1], start=1):
        os.dup2(descriptor, stream_descriptor)
    with client.makefile("rb") as request:
        working_directory, environment, arguments = marshal.load(request)
    os.chdir(working_directory)
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.enable()
    exit_status = 0
    try:
        run_job(*arguments)
    except SystemExit as exit_request:
        exit_status = exit_request.code if isinstance(exit_request.code, int) else 1
    except BaseException:
        traceback.print_exc()
        exit_status = 1
    sys.stdout.flush()
    client.send(bytes([exit_status]))
