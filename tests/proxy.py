"""The hosting page's own nginx configuration, run as it is printed."""

import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.browsers import SMALL
from tests.studies import wait_until

PAGE = Path(__file__).parents[1] / "docs" / "hosting.md"
SELF_SIGNED = SMALL | {"ignore_https_errors": True}


def documented_configuration(folder, port, upstream):
    (text,) = re.findall(r"```nginx\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    for printed, here in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "study.example.org": "127.0.0.1",
        "/etc/ssl/panelscale/": f"{folder.as_posix()}/",
        "/var/log/nginx/": f"{folder.as_posix()}/",
        "127.0.0.1:8000": f"127.0.0.1:{upstream[0]}",
        "# server 127.0.0.1:8001": f"server 127.0.0.1:{upstream[1]}",
    }.items():
        assert printed in text
        text = text.replace(printed, here)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    top = "daemon off; master_process off; pid pid; error_log errors.log warn; events {}"
    return f"{top} http {{ access_log off; {scratch}\n{text} }}"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def nginx(folder, port, upstream):
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not (program and shutil.which("openssl")):
        pytest.skip("nginx or openssl is not installed")
    folder.mkdir()
    certify = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out certificate.pem"
    )
    subprocess.run(["openssl", *certify.split()], cwd=folder, check=True, capture_output=True)
    (folder / "nginx.conf").write_text(documented_configuration(folder, port, upstream))
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf"]) as process:
        try:
            wait_until(lambda: process.poll() or is_listening(port))
            yield
        finally:
            process.terminate()
