"""Client that submits one job to the fork server: ``client.py ADDRESS ARGUMENT...``.

It runs as a script with minimal imports, so that it starts in about 10 ms.
"""

import marshal
import os
import socket
import sys

if __name__ == "__main__":
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(sys.argv[1])
        socket.send_fds(connection, [b"."], [sys.stdout.fileno(), sys.stderr.fileno()])
        connection.sendall(
            marshal.dumps((os.path.realpath(os.curdir), dict(os.environ), sys.argv[2:]))
        )
        connection.shutdown(socket.SHUT_WR)
        exit_status = connection.recv(1)
    sys.exit(
        exit_status[0] if exit_status else "Error: the job was killed; it may be out of memory."
    )
