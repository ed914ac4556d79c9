"""A server that starts at once, as a copy of a process that has already imported its libraries."""

import multiprocessing
import os
import sys

from panelscale.cli.app import main
from tests.studies import Server

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    ["pytest", "panelscale.cli.study", "panelscale.web.server", "panelscale.web.urls", __name__]
)


class ForkedServer(Server):
    def start(self):
        words = ["study", "serve", str(self.folder), "--port", str(self.port)]
        self.output, sender = FORKS.Pipe(duplex=False)
        self.process = FORKS.Process(target=_run, args=(words, dict(os.environ), sender, self.log))
        self.process.start()
        sender.close()
        with open(self.output.fileno(), closefd=False) as output:
            printed = output.readline()
        assert "http" in printed, self.log.read_text()
        self.organiser_link = printed.split()[-1]
        return self

    def kill(self):
        self.process.kill()
        self.process.join()
        self.output.close()

    __enter__ = start


def _run(words, environment, output, log):
    os.environ.clear()
    os.environ.update(environment)
    sys.stdout = os.fdopen(output.fileno(), "w", closefd=False)
    with log.open("a") as file:
        os.dup2(file.fileno(), sys.stderr.fileno())
    sys.exit(main(words))
