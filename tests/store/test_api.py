import json

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient
from streamlit.testing.v1 import AppTest
from typer.testing import CliRunner

from drivelens.cli.app import app
from drivelens.errors import DriveLensError
from drivelens.services import LOCAL_MANAGER, NotAllowed, Viewer, manage
from drivelens.services.api_tokens import add_token, revoke_token
from drivelens.services.deleting import delete_driver
from drivelens.services.scoring.scores import fleet_scores
from drivelens.serving.api import API_PATH, api_route
from tests.store.stories import BOSS, add, contents, drive, log_file, wait_for

LISTS = ("drivers", "scores", "trips", "events")

pytestmark = pytest.mark.usefixtures("store")
on_sqlite = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


@pytest.fixture
def fleet(store):
    """Trips 1 and 2 of Driver A, trip 3 of Driver B, and trip 4 of no one. Each has two harsh brakes."""
    for day, driver in enumerate(["Driver A", "Driver A", "Driver B", None]):
        add(store, [drive(day)], driver=driver, vehicle=driver and f"Van of {driver}")
    return store


def client_with(token, managers=frozenset([BOSS.name]), max_upload_bytes=2**20):
    server = Starlette(routes=[api_route(managers, max_upload_bytes)])
    return TestClient(server, f"http://localhost{API_PATH}", headers={"authorization": f"Bearer {token}"})


def items(client, address):
    answer = client.get(address)
    assert answer.status_code == 200, answer.text
    return answer.json()["items"]


def imported(client, content, **query):
    started = client.post("/imports", params={"name": "trip.csv", **query}, content=content)
    assert started.status_code == 202, started.text
    address = f"/imports/{started.json()['id']}"
    wait_for(lambda: client.get(address).json()["state"] != "running")
    return client.get(address).json()


def test_a_fleets_token_reads_what_the_screens_show(fleet):
    client = client_with(add_token(fleet, BOSS, "Payroll"))
    assert [driver["name"] for driver in items(client, "/drivers")] == ["Driver A", "Driver B"]

    first = items(client, "/scores")[0]
    assert first["score"] == fleet_scores(fleet, BOSS).drivers.at[1, "score"]
    assert (first["trips"], first["behaviours"]["braking"]["events"]) == (2, 4)
    assert sum(one["points_lost"] or 0 for one in first["behaviours"].values()) == pytest.approx(100 - first["score"])

    trips = items(client, "/trips")
    assert [(trip["id"], trip["driver_id"], trip["harsh_events"]) for trip in trips] == [
        (1, 1, 2),
        (2, 1, 2),
        (3, 2, 2),
        (4, None, 2),
    ]
    assert (trips[0]["day"], trips[0]["start"][:13], trips[0]["start"][-1]) == ("2025-05-05", "2025-05-05T08", "Z")
    assert [trip["id"] for trip in items(client, "/trips?from=2025-05-06&to=2025-05-07")] == [2, 3]
    events = items(client, "/events?driver_id=2")
    assert [(event["trip_id"], event["kind"], event["review"]) for event in events] == [
        (3, "braking", "unreviewed")
    ] * 2


@on_sqlite
def test_an_empty_store_gives_empty_lists(store):
    client = client_with(add_token(store, BOSS, "Payroll"))
    assert [items(client, f"/{name}") for name in LISTS] == [[]] * len(LISTS)


@on_sqlite
def test_pages_hold_every_item_once_even_as_trips_arrive(fleet):
    client = client_with(add_token(fleet, BOSS, "Payroll"))
    first = client.get("/trips?limit=3").json()
    add(fleet, [drive(9)], driver="Driver B")
    second = client.get(f"/trips?limit=3&offset={first['next_offset']}").json()
    assert [trip["id"] for trip in first["items"] + second["items"]] == [1, 2, 3, 4, 5]
    assert (first["total"], second["total"], second["next_offset"]) == (4, 5, None)


@on_sqlite
def test_pages_of_events_may_begin_and_end_inside_a_trip(fleet):
    client = client_with(add_token(fleet, BOSS, "Payroll"))
    everything = items(client, "/events")
    assert len(everything) == 8
    for offset in range(11):
        page = client.get(f"/events?limit=3&offset={offset}").json()
        assert (page["items"], page["total"]) == (everything[offset : offset + 3], 8)
        assert page["next_offset"] == (offset + 3 if offset < 5 else None)


@on_sqlite
def test_a_drivers_token_sees_no_colleague_and_no_token_opens_a_private_trip(fleet):
    manage.set_private(fleet, BOSS, [1], True)
    own, whole = (client_with(add_token(fleet, BOSS, str(driver), driver)) for driver in ("driver a", None))
    for name in LISTS:
        assert "Driver A" in own.get(f"/{name}").text
        assert "Driver B" not in own.get(f"/{name}").text
        assert name == "drivers" or own.get(f"/{name}?driver_id=2").status_code == 404
    assert items(own, "/scores")[0]["rank"] is None
    for client in own, whole:
        shown = {name for name, value in items(client, "/trips")[0].items() if value}
        assert shown == {"id", "driver_id", "driver", "day", "distance_m", "private"}
        assert 1 not in {event["trip_id"] for event in items(client, "/events")}


def test_a_token_is_stored_hashed_and_ends_with_its_revoking_its_maker_or_its_driver(fleet):
    tokens = [add_token(fleet, BOSS, "A"), add_token(fleet, BOSS, "B"), add_token(fleet, BOSS, "C", "Driver B")]
    assert not any(token in str(contents(fleet)) for token in tokens)
    assert [client_with(token).get("/trips").status_code for token in tokens] == [200] * 3

    revoke_token(fleet, BOSS, "a")
    delete_driver(fleet, BOSS, 2)
    others = frozenset(["successor@example.com"])
    clients = client_with(tokens[0]), client_with(tokens[1], others), client_with(tokens[2]), client_with("guess")
    assert [client.get("/trips").status_code for client in clients] == [401] * 4
    assert client_with(add_token(fleet, LOCAL_MANAGER, "D"), others).get("/trips").status_code == 200


@on_sqlite
def test_only_a_manager_makes_tokens_and_each_has_a_name_of_its_own(fleet):
    with pytest.raises(NotAllowed):
        add_token(fleet, Viewer("driver@example.com", driver_id=1), "Mine")
    add_token(fleet, BOSS, "Payroll")
    for name, driver, cause in [(" payroll", None, "already"), ("", None, "a name"), ("New", "Nobody", "no driver")]:
        with pytest.raises(DriveLensError, match=cause):
            add_token(fleet, BOSS, name, driver)


@on_sqlite
def test_every_described_request_needs_a_token_and_the_description_needs_no_script():
    stranger = client_with("guess")
    described = stranger.get("/openapi.json").json()
    assert (described["servers"], len(described["paths"])) == ([{"url": API_PATH}], 6)
    for path, methods in described["paths"].items():
        assert {stranger.request(method, path).status_code for method in methods} == {401}
    assert "http://" not in json.dumps(described)
    assert [stranger.get(page).status_code for page in ("/docs", "/redoc")] == [404, 404]


@on_sqlite
def test_a_faulty_request_is_refused_with_its_cause(fleet):
    client = client_with(add_token(fleet, BOSS, "Payroll"))
    for name in LISTS[1:]:
        assert "comes after the last" in client.get(f"/{name}?from=2025-05-09&to=2025-05-01").json()["detail"]
        assert "between the years" in client.get(f"/{name}?from=0001-01-01").json()["detail"]
        for query in ("limit=0", "limit=1001", "offset=-1", f"driver_id={2**70}", "from=yesterday"):
            assert client.get(f"/{name}?{query}").status_code == 422
        assert client.get(f"/{name}?driver=2").status_code == 400  # or a slip would silently give the whole fleet


@on_sqlite
def test_an_uploaded_file_is_imported_once_and_a_bad_one_says_why(fleet):
    client = client_with(add_token(fleet, BOSS, "Depot", may_upload=True))
    log = log_file(fleet, [drive(8)]).read_bytes()
    assert imported(client, log, driver="Driver C")["result"]["new_trips"] == [5]
    assert items(client, "/trips")[-1]["driver"] == "Driver C"
    assert imported(client, log)["result"]["new_trips"] == []
    refused = imported(client, b"")
    assert (refused["state"], "trip.csv" in refused["error"]) == ("failed", True)

    reader = client_with(add_token(fleet, BOSS, "Reader"))
    assert reader.get(f"/imports/{refused['id']}").status_code == 404
    assert reader.post("/imports?name=a.csv", content=log).status_code == 403
    assert client.post("/imports?name=a.csv", files={"file": log}).status_code == 415
    assert client.post("/imports?name=a.csv", content=iter([bytes(2**20), b"x"])).status_code == 413


@on_sqlite
def test_a_token_made_on_the_dashboard_is_shown_once_and_works():
    page = AppTest.from_string("from pages.parts.manage.tokens import show_tokens; show_tokens()")
    page.run(timeout=120).text_input[0].set_value("Payroll")
    next(button for button in page.button if button.label == "Make the token").click().run(timeout=120)
    assert client_with(page.code[0].value).get("/drivers").status_code == 200
    next(button for button in page.button if button.label == "I have copied it").click().run(timeout=120)
    assert not page.code
    assert "Payroll" in page.markdown[0].value


@on_sqlite
def test_tokens_are_made_listed_and_revoked_on_the_command_line(fleet):
    def run(*arguments):
        return CliRunner().invoke(app, ["tokens", *arguments], catch_exceptions=False).stdout

    client = client_with(run("add", "Phone", "--driver", "Driver B", "--upload").strip())
    assert run("list").startswith("Phone: Sees Driver B, and uploads.")
    assert imported(client, log_file(fleet, [drive(8)]).read_bytes())["result"]["new_trips"] == [5]
    assert [(trip["id"], trip["driver"]) for trip in items(client, "/trips")] == [(3, "Driver B"), (5, "Driver B")]
    run("revoke", "Phone")
    assert client.get("/trips").status_code == 401
    assert run("list").startswith("No tokens yet")
