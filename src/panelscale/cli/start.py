"""`panelscale start`: the home page."""

import signal
import webbrowser
from pathlib import Path
from threading import Thread

from panelscale.cli.app import main
from panelscale.progress import say


def start(folder: Path | None = None, /, *, port: int = 0, browser: bool = True) -> None:
    """Open the home page in the browser, on this computer only.

    Args:
        folder: Where results, studies and saved scales go. By default panelscale-work, in your
            home folder.
        port: The port to listen on; 0 takes a free one.
        browser: Open the page in your browser.
    """
    from panelscale.web.home import views
    from panelscale.web.home.tasks import Home
    from panelscale.web.local import Door

    home = Home((folder or Path.home() / "panelscale-work").resolve(), main)
    home.root.mkdir(0o700, parents=True, exist_ok=True)
    door = Door("panelscale_home", home)
    # A piece of a file stays in memory, and so is written nowhere but in its folder.
    room = dict.fromkeys(["max_request_body_size", "inbuf_overflow"], 2 * views.PIECE_BYTES)
    server = door.listen(views.__name__, port, **room)
    # Closing the window is as orderly as Ctrl-C.
    for name in {"SIGTERM", "SIGHUP", "SIGBREAK"}.intersection(dir(signal)):
        signal.signal(getattr(signal, name), signal.default_int_handler)
    try:
        print(f"Your link: {server.url}/join#{door.secret}", flush=True)
        say(f"Results go to {home.root}. Keep this window open, and press Ctrl-C to stop.")
        if browser:
            link = f"{server.url}/join#{door.ticket}"
            Thread(target=webbrowser.open, args=[link], daemon=True).start()
        server.run()
    finally:
        home.close()
