"""A server behind the documented proxy, and in trouble."""

import os
import shutil
import socket
from contextlib import ExitStack

import numpy as np
import pytest
from playwright.sync_api import expect

from panelscale.cli.app import main
from panelscale.store.backups.restoring import restore
from panelscale.store.backups.saving import automatic_backups
from panelscale.store.models import random_key
from panelscale.store.protocol.phases import open_to_raters
from panelscale.store.rating.people import invite
from panelscale.store.study import open_study
from panelscale.web.failures import NOT_SAVED
from tests import studies
from tests.databases import PASSWORD, only_on
from tests.proxy import SELF_SIGNED, nginx
from tests.studies import (
    PATIENT,
    Client,
    draw_cases,
    free_port,
    make_study,
    stored_answers,
    wait_until,
    write_protocol,
)


def test_a_study_runs_behind_the_documented_proxy(
    tmp_path, database, serve, new_page, rater, capsys
):
    port, upstream = free_port(), [free_port(), free_port()]
    address = f"https://127.0.0.1:{port}" + ("/knees" if database == "postgresql" else "")
    folder = write_protocol(tmp_path / "study", public_url=address)
    pictures, _ = draw_cases(tmp_path / "pictures", 6)
    (pictures / "ballast.bin").write_bytes(np.random.default_rng(0).bytes(30_000_000))
    upload = shutil.make_archive(tmp_path / PATIENT, "zip", pictures)
    servers = [serve(folder, each) for each in upstream]
    assert main(["study", "link", str(folder)]) == 0
    links = [capsys.readouterr().out.strip()]
    assert links == [servers[0].organiser_link]

    with nginx(tmp_path / "nginx", port, upstream):
        organiser = new_page(SELF_SIGNED)
        organiser.goto(links[0])
        organiser.wait_for_url("**/organise/*/")
        home = organiser.url
        assert organiser.reload().headers["strict-transport-security"] == "max-age=31536000"
        organiser.goto(home + "cases")
        organiser.locator("#files").set_input_files(upload)
        organiser.locator("#send").click()
        expect(organiser.get_by_text("ballast.bin")).to_be_attached(timeout=60_000)

        with open_study(folder) as study:
            open_to_raters(study, images_checked=True)
            links.append(invite(study, ["A"])[0].link)
        page = rater(links[1], SELF_SIGNED, hurried=True)
        for number in range(9):
            page.wait("ready", "done", past=page.answer("ArrowLeft"))
            if number == 3:
                servers[0].kill()
        page.wait("done")
        cookies = organiser.context.cookies() + page.page.context.cookies()

    assert len(stored_answers(folder)) == 9
    assert all(cookie["secure"] and cookie["httpOnly"] for cookie in cookies)
    logs = "".join(path.read_text() for path in tmp_path.rglob("*.log"))
    assert "/answer" in logs
    assert "buffered to a temporary file" not in logs
    secrets = [link.partition("#")[2] for link in links] + [cookie["value"] for cookie in cookies]
    assert not [secret for secret in [*secrets, PATIENT, PASSWORD] if secret in logs]


def test_a_new_folder_is_served_and_backed_up(tmp_path, serve):
    server = serve(tmp_path / "new", free_port())
    assert Client(server.organiser_link).request("GET", "")[0] == 200
    wait_until(lambda: automatic_backups(server.folder))
    assert main(["study", "restore", str(server.folder), str(*automatic_backups(server.folder))])
    server.kill()
    assert not main(
        ["study", "restore", str(server.folder), str(*automatic_backups(server.folder))]
    )


@only_on("sqlite")
@pytest.mark.skipif(os.name == "nt", reason="Windows has no way to ask a process to stop")
def test_a_server_asked_to_stop_backs_up_the_last_answers(tmp_path, serve):
    folder, links = make_study(tmp_path)
    server, client = serve(folder, afresh=True), Client(links["A"])
    wait_until(lambda: automatic_backups(folder))
    client.answer(client.items()[0])
    server.process.terminate()
    assert server.process.wait() == 0
    assert restore(tmp_path / "again", automatic_backups(folder)[0]).answers == 1


@only_on("postgresql")
def test_a_crash_of_the_database_is_told_and_outlived(tmp_path, cluster, serve):
    folder, links = make_study(tmp_path)
    server = serve(folder)
    client, key = Client(links["A"]), random_key()
    first, second, *_ = client.items()
    assert client.answer(first)[0] == 200
    cluster.stop()
    try:
        assert client.answer(second, key=key) == (500, NOT_SAVED.encode())
    finally:
        cluster.start()
    wait_until(lambda: client.answer(second, key=key)[0] == 200)
    assert len(stored_answers(folder)) == 2
    assert "Could not save" in server.log.read_text()
    assert PASSWORD not in server.log.read_text()


@only_on("sqlite")
@pytest.mark.skipif(os.name == "nt", reason="Windows has no such limit")
@pytest.mark.parametrize("limit", ["-S -n 256", "-n 256"])
def test_a_crowd_fits_the_open_files_that_a_mac_allows(tmp_path, serve, monkeypatch, limit):
    limited = ["bash", "-c", f'ulimit {limit}; exec "$@"', "-", *studies.COMMAND]
    monkeypatch.setattr(studies, "COMMAND", limited)
    folder, links = make_study(tmp_path)
    server, client = serve(folder, afresh=True), Client(links["A"])
    with ExitStack() as crowd:
        for _ in range(400):
            crowd.enter_context(socket.create_connection(("127.0.0.1", server.port)))
        for _ in range(300):  # the server takes one connection in each round
            assert client.request("GET", "/static/rate.js")[0] == 200
        assert client.request("GET", client.items()[0]["views"][0]["url"] + "/screen")[0] == 200
