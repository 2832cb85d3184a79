"""Starts a program and times it. It is run as a script, by an interpreter that has loaded next to nothing.

A child begins with its parent's memory as its peak, so the parent must be as small as can be. This one prints that
floor when it is ready, waits for a byte, runs the program, and prints its status, seconds and peak.
"""

import os
import sys
import time


def _launch(command: list[str]) -> tuple[int, float, int]:
    begun = time.perf_counter()
    child = os.fork()
    if child == 0:
        try:
            os.execv(command[0], command[1:])
        except OSError as error:
            os.write(2, f"{command[0]}: {error.strerror}\n".encode() if command[0] else b"")
        os._exit(126)
    _, status, usage = os.wait4(child, 0)
    seconds = time.perf_counter() - begun
    return os.waitstatus_to_exitcode(status), seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


if __name__ == "__main__":
    import _signal  # `signal` would bring in `enum`, and raise the floor

    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):  # Python ignores these, and a program would inherit that
        _signal.signal(number, _signal.SIG_DFL)
    channel = int(sys.argv[1])
    os.set_inheritable(channel, False)
    os.write(channel, b"%d\n" % _launch(["", "nothing"])[2])
    os.read(channel, 1)
    os.write(channel, b"%d %r %d\n" % _launch(sys.argv[2:]))
