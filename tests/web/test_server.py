"""What the server takes and refuses, whatever a page sends."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from panelscale.cli.app import main
from panelscale.store.models import Item, random_key
from panelscale.store.rating.people import invite, revoke
from panelscale.store.study import open_study
from tests.studies import PAIR, YESNO, Client, Server, free_port, make_study, stored_answers


@pytest.fixture(scope="module")
def server(tmp_path_factory, database):
    text = f"{YESNO}group = 'slow'\nlock_seconds = 600\n{PAIR}"
    with Server(make_study(tmp_path_factory.mktemp("served"), text)[0]) as server:
        yield server
    assert "Traceback" not in server.log.read_text()


@pytest.fixture
def newcomer(server):
    def join(group=None):
        with open_study(server.folder) as study:
            (invitation,) = invite(study, [random_key()], group)
        client = Client(invitation.link)
        client.name, client.link = invitation.name, invitation.link
        client.stored = lambda: stored_answers(server.folder).query(f"rater == {client.name!r}")
        return client

    return join


def test_an_answer_sent_twice_is_stored_once_even_after_its_undo(newcomer):
    client, key = newcomer(), random_key()
    first = client.items()[0]
    assert [client.answer(first, key=key)[0] for _ in range(2)] == [200, 200]
    assert client.answer(first, "right", key=key)[0] == 409
    assert [client.post("undo", undo=key)[0] for _ in range(2)] == [200, 200]
    assert client.answer(first, key=key)[1]["items"][0] == first
    assert client.stored()["status"].tolist() == ["undone"]


def test_answers_racing_through_two_servers_are_stored_once(server, newcomer, serve):
    client, port = newcomer(), free_port()
    serve(server.folder, port)
    tabs = [Client(client.link, each) for each in (server.port, port) * 3]
    items = client.items()
    with ThreadPoolExecutor(len(tabs)) as pool:
        for item in items:
            replies = pool.map(lambda tab, item=item: tab.answer(item)[0], tabs)
            assert sorted(replies) == [200] + [409] * 5
    assert len(client.stored()) == len(items)


def test_answers_are_undone_from_the_last_one_backwards(newcomer):
    client, other, keys = newcomer(), newcomer(), [random_key(), random_key()]
    for item, key in zip(client.items(), keys, strict=False):
        client.answer(item, key=key)
    assert other.post("undo", undo=keys[1])[0] == 409
    assert [client.post("undo", undo=keys[n])[0] for n in (0, 1, 0)] == [409, 200, 200]
    assert client.stored()["status"].tolist() == ["undone", "undone"]


@pytest.mark.parametrize("seconds", [1, 9999])
def test_an_answer_before_the_lock_ends_is_refused_whatever_time_it_claims(newcomer, seconds):
    client = newcomer("slow")
    status, reply = client.answer(client.items()[0], "yes", seconds)
    assert (status, "too soon" in reply["refusal"], len(client.stored())) == (409, True, 0)


def test_the_time_stored_is_bounded_by_the_time_since_issue(newcomer):
    client = newcomer()
    client.answer(client.items()[0], seconds=1e6)
    assert client.stored()["seconds"].item() < 600


def test_malformed_answers_store_nothing(newcomer):
    client = newcomer()
    item = client.items()[0]
    faults = [
        {"value": "tie"},
        {"value": ""},
        {"value": "", "reason": "  "},
        {"value": "", "reason": "a\0b"},
        {"reason": "and a value"},
        {"value": 1},
        {"seconds": -1},
        {"seconds": float("nan")},
        {"key": "short"},
    ]
    assert {client.answer(item, **fault)[0] for fault in faults} == {400, 409}
    assert client.request("POST", "answer", b"\xff not JSON")[0] == 400
    assert client.stored().empty


def test_a_rater_reaches_only_the_items_issued_to_them(server, newcomer):
    client, other = newcomer(), newcomer()
    theirs, mine = other.items()[0], client.items()[0]
    with open_study(server.folder):
        later = {"key": Item.objects.filter(rater__name=client.name, issued_at=None)[0].key}
    for item in (theirs, later):
        assert client.answer(item)[0] == 409
        assert client.request("GET", f"items/{item['key']}/0/screen")[0] == 404
    assert client.request("GET", f"items/{mine['key']}/0/screen")[0] == 200
    assert client.request("GET", f"items/{mine['key']}/left/thumbnail")[0] == 404
    assert client.request("GET", "report")[0] == client.request("GET", "examples/0/0")[0] == 404
    assert client.request("GET", other.home)[0] == 403
    assert client.request("GET", client.home.replace("/rate/", "/organise/"))[0] == 403
    assert client.request("GET", Client(server.organiser_link).home)[0] == 403
    assert client.stored().empty
    assert other.stored().empty


@pytest.mark.parametrize("end_link", [revoke, invite])
def test_a_revoked_or_replaced_link_ends_at_once(server, newcomer, end_link):
    client = newcomer()
    item = client.items()[0]
    with open_study(server.folder) as study:
        end_link(study, [client.name])
    assert client.answer(item)[0] == 403
    assert client.request("GET", item["views"][0]["url"] + "/screen")[0] == 403
    assert not Client(client.link).joined
    assert client.stored().empty


def test_forged_requests_are_refused_and_pages_are_locked_down(newcomer):
    client = newcomer()
    item = client.items()[0]
    client.request("GET", "")
    assert "default-src 'none'" in client.response.headers["Content-Security-Policy"]
    assert client.response.headers["Cache-Control"] == "no-store"
    assert client.cookies["panelscale_link"]["httponly"]
    del client.headers["X-CSRFToken"]
    assert client.answer(item)[0] == 403
    assert client.stored().empty


def test_serving_to_others_needs_https_and_a_free_port(server, capsys):
    serve = ["study", "serve", str(server.folder), "--port", str(server.port)]
    assert main([*serve, "--host", "0.0.0.0"]) == 2
    assert "HTTPS" in capsys.readouterr().err
    assert main(serve) == 2
    assert "--port" in capsys.readouterr().err


def test_behind_https_under_a_path(tmp_path, serve):
    folder, _ = make_study(tmp_path)
    toml = folder / "study.toml"
    old = next(line for line in toml.read_text().splitlines() if "public_url" in line)
    toml.write_text(toml.read_text().replace(old, 'public_url = "https://localhost/knees/"'))
    with open_study(folder) as study:
        link = invite(study, ["C"])[0].link
    port = serve(folder, free_port()).port
    client = Client(link, port, {"X-Forwarded-Proto": "https", "Origin": "https://localhost"})
    assert client.home.startswith("/knees/rate/")
    assert client.cookies["panelscale_link"]["secure"]
    assert b'"/knees/static/rate.js"' in client.request("GET", "")[1]
    assert client.request("GET", "/knees/static/rate.js")[0] == 200
    assert client.answer(client.items()[0])[0] == 200
    del client.headers["X-Forwarded-Proto"]
    assert client.request("GET", "")[0] == 301
