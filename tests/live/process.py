# SPDX-License-Identifier: MIT
"""Child processes, and waiting for what they do."""
import os
import select
import signal
import subprocess
import threading
import time

# Only a hang takes this long.
TIMEOUT_S = float(os.environ.get("JGCTOP_TEST_TIMEOUT_S", 30))

# These would change what a JVM or jgctop does behind a test's back.
UNINHERITED = {"SUDO_UID", "SUDO_GID", "SUDO_USER", "NO_COLOR",
               "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"}

# A background job ignores SIGINT, and its children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def environment(**extra):
    return {k: v for k, v in os.environ.items() if k not in UNINHERITED} | extra


def until(condition, what):
    """Polls for a state that announces itself in no other way, and returns it."""
    deadline = time.monotonic() + TIMEOUT_S
    while not (state := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.005)
    return state


class Output:
    """The lines of a pipe or terminal, read as they come so that the writer never blocks."""

    def __init__(self, stream):
        self.lines = []
        self._ended = False
        self._cursor = 0
        self._changed = threading.Condition()
        threading.Thread(target=self._read, args=(stream,), daemon=True).start()

    def _read(self, stream):
        try:
            for line in stream:
                with self._changed:
                    self.lines.append(line.rstrip("\r\n"))
                    self._changed.notify_all()
        except OSError:
            pass  # A terminal reports its end as EIO.
        finally:
            stream.close()
            with self._changed:
                self._ended = True
                self._changed.notify_all()

    def expect(self, wanted=lambda line: True):
        """Returns the next line that is wanted, or None at the end of the stream."""
        deadline = time.monotonic() + TIMEOUT_S
        with self._changed:
            while self._changed.wait_for(lambda: self._ended or self._cursor < len(self.lines),
                                         deadline - time.monotonic()):
                if self._cursor == len(self.lines):
                    return None
                self._cursor += 1
                if wanted(self.lines[self._cursor - 1]):
                    return self.lines[self._cursor - 1]
        raise TimeoutError(f"the expected line did not come; the last were {self.lines[-3:]}")

    def all(self):
        """Returns every line, once the stream has ended."""
        self.expect(lambda line: False)
        return self.lines


class Process:
    """A child that is killed, if it is still there, when its `with` block ends."""

    def __init__(self, command, env=None, terminal=False, **popen):
        self.command = [str(word) for word in command]
        reader, writer = os.openpty() if terminal else os.pipe()
        self._popen = subprocess.Popen(
            self.command, stdin=subprocess.PIPE, stdout=writer, stderr=subprocess.PIPE,
            text=True, env=environment(**(env or {})), **popen)
        os.close(writer)
        self.pid = self._popen.pid
        self._pidfd = os.pidfd_open(self.pid)
        self.stdout = Output(open(reader, encoding="utf-8"))
        self.stderr = Output(self._popen.stderr)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._popen.kill()
        self._popen.wait()
        os.close(self._pidfd)
        try:
            self._popen.stdin.close()
        except BrokenPipeError:
            pass

    def expect(self, output, wanted=lambda line: True):
        """As Output.expect, but an early end is an error that shows what the child said."""
        line = output.expect(wanted)
        if line is None:
            raise ChildProcessError(f"{' '.join(self.command)} ended early with status "
                                    f"{self.wait()}: {self.stderr.all()[-10:]}")
        return line

    def write(self, line):
        print(line, file=self._popen.stdin, flush=True)

    def signal(self, number):
        self._popen.send_signal(number)

    def wait(self):
        """Returns the exit status."""
        # Popen's own timeout polls, which would blur the benchmark's times.
        if self._popen.returncode is None:
            if not select.select([self._pidfd], [], [], TIMEOUT_S)[0]:
                raise TimeoutError(f"{' '.join(self.command)} did not end")
        return self._popen.wait()
