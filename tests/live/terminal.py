# SPDX-License-Identifier: MIT
"""A real terminal, through a tmux server of its own."""
import shlex
import subprocess
import tempfile

import procfs
from paths import JGCTOP
from process import environment, until


class Terminal:
    """Runs jgctop in a shell, which afterwards prints its status and the terminal's modes."""

    def __init__(self, scope, *arguments, columns=80, rows=24, env=None, inside=()):
        self._socket = scope.enter_context(tempfile.TemporaryDirectory()) + "/socket"
        self._env = environment(LANG="C.UTF-8", **(env or {}))
        command = shlex.join(map(str, [*inside, JGCTOP, *arguments]))
        self._tmux("new-session", "-d", "-x", columns, "-y", rows, "bash", "-c",
                   f'trap : INT; was=$(stty -g); {command}; status=$?; '
                   '[ "$was" = "$(stty -g)" ] && echo "restored, status $status"; read')
        scope.callback(self._tmux, "kill-server")

    def _tmux(self, *arguments):
        return subprocess.run(["tmux", "-u", "-f", "/dev/null", "-S", self._socket,
                               *map(str, arguments)], env=self._env, check=True,
                              capture_output=True, encoding="utf-8").stdout

    def ask(self, variable):
        return self._tmux("display-message", "-p", f"#{{{variable}}}").strip()

    @property
    def pid(self):
        return procfs.last_descendant(int(self.ask("pane_pid")))

    def text(self, *options):
        return self._tmux("capture-pane", "-p", *options)

    def press(self, *keys):
        self._tmux("send-keys", *keys)

    def resize(self, columns, rows):
        self._tmux("resize-window", "-x", columns, "-y", rows)

    def expect(self, wanted):
        """Returns the screen's lines, once it holds a text or satisfies a function."""
        seen = [""]

        def is_there():
            seen[0] = self.text()
            return wanted(seen[0]) if callable(wanted) else wanted in seen[0]

        try:
            until(is_there, wanted)
        except TimeoutError as error:
            raise AssertionError(f"{error}; the screen was\n{seen[0]}") from None
        return seen[0].splitlines()
