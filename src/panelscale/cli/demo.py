"""`panelscale demo`: a ready study in the browser."""

import os
import tempfile
import webbrowser
from pathlib import Path
from threading import Thread

from panelscale.progress import say


def demo(*, port: int = 0, browser: bool = True) -> None:
    """Judge drawn knees in the browser, then see the report. Nothing is kept.

    Args:
        port: The port to listen on; 0 takes a free one.
        browser: Open the link in your browser.
    """
    from panelscale.store.database.postgresql import URL_VARIABLE
    from panelscale.store.demo import fill_demo
    from panelscale.store.protocol.reading import start_study
    from panelscale.store.rating.people import invite
    from panelscale.store.study import open_study
    from panelscale.web.jobs import fits
    from panelscale.web.server import listen

    os.environ.pop(URL_VARIABLE, None)  # nothing may stay behind on a database server
    with tempfile.TemporaryDirectory(prefix="panelscale-", ignore_cleanup_errors=True) as folder:
        start_study(Path(folder), "demo")
        with open_study(Path(folder)) as study:
            server = listen(study, "127.0.0.1", port)
            fill_demo(study)
            (visitor,) = invite(study, ["you"], base_url=server.url)
            print(f"Your link: {visitor.link}", flush=True)
            say("Serving. Press Ctrl-C to stop.")
            # A first report compiles what the visitor's will need, while they judge.
            fits.start(study, fits.REPORT)
            if browser:
                Thread(target=webbrowser.open, args=[visitor.link], daemon=True).start()
            server.run()
