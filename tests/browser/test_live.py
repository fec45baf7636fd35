"""Connecting a phone under Manage, and watching it on the Live screen."""

import time
from dataclasses import replace
from datetime import UTC, datetime

from playwright.sync_api import expect

from drivelens.services import LOCAL_MANAGER, open_store
from drivelens.services.devices import list_devices
from tests.browser.driving import metric, open_screen, settle
from tests.browser.servers import free_port
from tests.live import senders
from tests.store.stories import wait_for


def test_a_manager_connects_a_phone_and_watches_it_move_brake_hard_and_finish_its_trip(serve, visit):
    server = serve(port=free_port())
    page = visit(f"{server.url}/live")
    page.get_by_role("button", name="Connect a device").click()
    page.get_by_role("textbox", name="Name", exact=True).fill("Van 3")
    page.get_by_role("button", name="Add the device").click()
    expect(page.get_by_alt_text("QR code of the address")).to_be_visible()
    expect(page.get_by_text("Waiting for its first report.", exact=True)).to_be_visible()
    token = page.get_by_test_id("stCode").last.inner_text().strip()

    fixes = senders.drive().fixes
    cruising_s = float(fixes.time[fixes.speed > 0.97 * fixes.speed.max()][-1]) - 10
    drive = replace(senders.drive(), origin=datetime.fromtimestamp(round(time.time() - cruising_s), UTC))
    senders.send_to(server, drive.between(0, cruising_s), token)
    expect(page.get_by_text("Its first position has arrived.")).to_be_visible()
    open_screen(page, "Live")
    expect(metric(page, "Moving")).to_have_text("1")
    line = page.locator(".st-key-live-vehicles a.line")
    expect(line).to_contain_text("km/h")
    wait_for(lambda: list_devices(open_store(), LOCAL_MANAGER)["speed_unit"].notna().all())
    events = page.locator(".st-key-live-events a.line").filter(has_not_text="Night driving")  # tests run at night too
    expect(events).to_have_count(0)
    the_map = page.get_by_test_id("map").element_handle()

    senders.send_to(server, drive.between(cruising_s, cruising_s + 25), token)
    expect(events).to_contain_text("braking", ignore_case=True)
    expect(line).to_contain_text(f"{drive.between(0, cruising_s + 25).fixes.speed[-1] * 3.6:.0f} km/h")
    assert the_map.evaluate("map => map.isConnected")  # drawn anew, it would have lost the viewer's zoom

    senders.send_to(server, drive.between(cruising_s + 25, drive.end_s), token)
    senders.send_to(server, senders.parked(drive, 220), token)
    ended = page.locator(".st-key-live-ended a.line")
    expect(ended).to_contain_text("Van 3")
    expect(metric(page, "Parked")).to_have_text("1")
    ended.click()
    settle(page)
    expect(page.locator("a.line").filter(has_text="braking")).to_have_count(1)
    assert token not in server.log
