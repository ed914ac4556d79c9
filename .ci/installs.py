"""Install a wheel and a git URL outside the checkout, and use them as users do.

One has the oldest Python and the lowest versions declared. The other has the newest of both, and
is read-only. Needs uv.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urljoin, urlsplit
from urllib.request import HTTPCookieProcessor, build_opener, urlopen

CHECKOUT = Path(__file__).resolve().parents[1]
EXTRAS = "arviz,dask,postgres,spss-stata"
# Root ignores permissions unless it gives up that right.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
COMPILING = "Compiling for this computer"


def run(*command, **options):
    done = subprocess.run(command, text=True, capture_output=True, **options)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr


def check(python, source, variant):
    with tempfile.TemporaryDirectory() as name:
        folder, requirement = Path(name), f"panelscale @ {source}"
        installed, options = folder / "environment", []
        run("uv", "venv", "--python", python, installed, cwd=folder)
        if variant == "lowest versions":
            # Only the dependencies named in a pyproject.toml count as direct.
            options = ["--resolution=lowest-direct", "-r", CHECKOUT / "pyproject.toml"]
            options += [f"--extra={extra}" for extra in EXTRAS.split(",")]
        run("uv", "pip", "install", "--python", installed, requirement, *options, cwd=folder)
        command = [installed / "bin/panelscale"]
        if variant == "read-only":
            run("find", installed, "-type", "d", "-exec", "chmod", "a-w", "{}", "+")
            command = [*AS_A_USER, *command]
        place = {"cwd": folder, "env": os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}}

        assert COMPILING in run(*command, "analyze", "--example", "hip", "--out", "1", **place)
        assert COMPILING not in run(*command, "analyze", "--example", "hip", "--out", "2", **place)
        run("diff", "--recursive", "1", "2", cwd=folder)
        assert any(installed.rglob("*.nbi")) == (variant != "read-only")
        run(*command, "analyze", "--example", "knee", **place)
        assert "simulated" in (folder / "knee-results/report.html").read_text("utf-8")
        try_demo(command, place)
        try_start(command, place)
    print(f"Python {python}, {source.split(':')[0]}, {variant}: works", flush=True)


def try_demo(command, place):
    arguments = [*command, "demo", "--no-browser"]
    with subprocess.Popen(arguments, text=True, stdout=subprocess.PIPE, **place) as demo:
        try:
            link = urlsplit(demo.stdout.readline().split()[-1])
            page = urlopen(link.geturl()).read().decode()
            scripts = re.findall(r'src="(/[^"]+)"', page)
            assert scripts
            assert all(urlopen(f"http://{link.netloc}{path}").read() for path in scripts)
        finally:
            demo.terminate()


def try_start(command, place):
    """As the page's script does: join, take the example, look at it, and analyse it."""
    arguments = [*command, "start", "work", "--no-browser"]
    with subprocess.Popen(arguments, text=True, stdout=subprocess.PIPE, **place) as start:
        try:
            link, secret = start.stdout.readline().split()[-1].split("#")
            browser = build_opener(HTTPCookieProcessor)
            token = re.search(r'csrf-token" content="(\w+)', browser.open(link).read().decode())[1]
            browser.addheaders = [("X-CSRFToken", token)]
            home = urljoin(link, json.load(browser.open(link, f"secret={secret}".encode()))["home"])
            files = re.findall(r'="(/static/[^"]+)"', browser.open(home).read().decode())
            assert "/static/home/home.js" in files
            assert all(browser.open(urljoin(link, path)).read() for path in files)

            def ask(action, **fields):
                return json.load(browser.open(home + action, json.dumps(fields).encode()))

            key = ask("example", name="hip")["key"]
            assert ask("look", key=key)["raterCount"] == 12
            ask("analyse", key=key)
            while (state := ask("follow", key=key))["running"]:
                time.sleep(0.2)
            assert state["succeeded"], state
            assert browser.open(f"{home}results/{key}/manuscript.docx").read()
        finally:
            start.terminate()


def main():
    with tempfile.TemporaryDirectory() as built, ThreadPoolExecutor(2) as threads:
        run("uv", "build", "--out-dir", built, CHECKOUT)
        wheel, git = next(Path(built).glob("*.whl")).as_uri(), f"git+{CHECKOUT.as_uri()}"
        installations = [("3.11", wheel, "lowest versions"), ("3.13", git, "read-only")]
        list(threads.map(check, *zip(*installations, strict=True)))


if __name__ == "__main__":
    main()
