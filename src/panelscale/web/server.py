"""Serving one study with waitress. Django's settings are the process's, so it serves only one."""

import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from waitress import create_server
from whitenoise import WhiteNoise

from panelscale.errors import InputError
from panelscale.store.cases.pictures import remove_leftovers
from panelscale.store.places import require_unsynchronised
from panelscale.store.protocol.schema import LOOPBACK, MOST_CATEGORIES
from panelscale.store.study import Study
from panelscale.web.jobs.runner import stop_processes
from panelscale.web.jobs.upkeep import keeping_up

HERE = Path(__file__).parent
STUDY = "panelscale.study"
LARGEST_UPLOAD = 4 * 10**9
# Windows can watch 512 sockets at most.
MOST_CONNECTIONS = 500
_OTHER_FILES = 100


@dataclass(frozen=True)
class Server:
    """Already listening at `url`. `run` answers requests until Ctrl-C."""

    url: str
    run: Callable[[], None]


def listen(study: Study, host: str, port: int) -> Server:
    require_unsynchronised(study.folder)
    public_url = study.written_protocol().public_url
    public = urlsplit(public_url)
    behind_https = public.scheme == "https"
    if host not in LOOPBACK and not behind_https:
        raise InputError(
            f"Serving on {host} would send links and pictures over the network unprotected. Put "
            'an HTTPS reverse proxy in front, and set public_url = "https://…" in study.toml.'
        )
    options = {"url_prefix": public.path, "max_request_body_size": LARGEST_UPLOAD}
    if behind_https:
        options |= {"trusted_proxy": "*", "trusted_proxy_headers": {"x-forwarded-proto"}}
    server = start_waitress(application(study), host, port, **options)
    if study.opened_alone:  # or they may be another process's work in hand
        remove_leftovers(study)

    def run() -> None:
        # A service manager's request to stop is as orderly as Ctrl-C.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with keeping_up(study):
            server.run()
            stop_processes()

    return Server(public_url if behind_https else server.url + public.path, run)


def start_waitress(app: WSGIApplication, host: str, port: int, **options: Any) -> Server:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error}. Try another --port."
        ) from None
    # Refusals and a short queue are ordinary; only faults are worth the organiser's attention.
    logging.basicConfig(level=logging.ERROR, format="%(asctime)s %(message)s")
    server = create_server(
        app,
        sockets=[listener],
        ident="panelscale",
        connection_limit=_room_for_connections(),
        # Enough for raters while the organiser's slow requests hold some.
        threads=8,
        asyncore_use_poll=True,
        # Leave sending to the main loop, which would spin while a worker sends.
        send_bytes=2**22,
        **options,
    )
    address = f"[{host}]" if ":" in host else host
    return Server(f"http://{address}:{listener.getsockname()[1]}", server.run)


def _room_for_connections() -> int:
    """Further connections wait their turn."""
    if sys.platform == "win32":
        return MOST_CONNECTIONS
    import resource

    # macOS starts a process with room for 256 files. A connection may need a second as a buffer.
    wanted = 2 * MOST_CONNECTIONS + _OTHER_FILES
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < wanted:
        soft = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
        return max((soft - _OTHER_FILES) // 2, 10)
    return MOST_CONNECTIONS


def application(study: Study) -> WSGIApplication:
    handler = start_django(page_settings(study.secret_key, study.written_protocol().public_url))
    reading, writing = threading.Lock(), threading.Lock()

    def serve_study(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # Only for speed: raters' requests are brief, and side by side they fight over the GIL.
        # Pictures have a queue of their own, and go out while an answer waits for the disk.
        turn = writing if environ["REQUEST_METHOD"] == "POST" else reading
        is_raters = environ["PATH_INFO"].startswith("/rate/")
        with turn if is_raters else nullcontext(), study.connected():
            study.database.connection.close_if_unusable_or_obsolete()  # as after a lost database
            return handler(environ | {STUDY: study}, start_response)

    return with_static_files(serve_study)


def start_django(values: dict[str, object]) -> WSGIHandler:
    os.environ.pop("DJANGO_ALLOW_ASYNC_UNSAFE", None)  # only notebooks need it
    for name, value in values.items():
        setattr(settings, name, value)
    return WSGIHandler()


def with_static_files(app: WSGIApplication) -> WSGIApplication:
    return WhiteNoise(app, root=HERE / "static", prefix="static/", max_age=0)


def page_settings(secret_key: str, public_url: str) -> dict[str, object]:
    public = urlsplit(public_url)
    https = public.scheme == "https"
    return {
        "SECRET_KEY": secret_key,
        "ROOT_URLCONF": "panelscale.web.urls",
        "STATIC_URL": f"{public.path}/static/",
        "ALLOWED_HOSTS": [public.hostname, "127.0.0.1", "localhost", "[::1]"],
        "MIDDLEWARE": [
            "django.middleware.security.SecurityMiddleware",
            "panelscale.web.headers.protect",
            "django.middleware.common.CommonMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
            "django.middleware.clickjacking.XFrameOptionsMiddleware",
            "panelscale.web.failures.StorageFailures",
        ],
        "TEMPLATES": [
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "DIRS": [HERE / "templates"],
            }
        ],
        "DATA_UPLOAD_MAX_NUMBER_FIELDS": 4 * MOST_CATEGORIES + 100,
        "MESSAGE_STORAGE": "django.contrib.messages.storage.cookie.CookieStorage",
        "SESSION_COOKIE_SECURE": https,  # the messages' cookie follows it
        "CSRF_FAILURE_VIEW": "panelscale.web.access.no_entry",
        "CSRF_COOKIE_NAME": "panelscale_csrf",
        "CSRF_COOKIE_HTTPONLY": True,
        "CSRF_COOKIE_SECURE": https,
        "CSRF_TRUSTED_ORIGINS": [f"{public.scheme}://{public.netloc}"],
        "SECURE_SSL_REDIRECT": https,
        "SECURE_SSL_HOST": public.netloc,
        # For this name alone: subdomains and preloading would bind the hospital's other sites.
        "SECURE_HSTS_SECONDS": 31_536_000 if https else 0,
    }
