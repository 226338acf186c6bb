"""The console in real Chromium, against the simulated studio."""

import shutil
import time

import av
import pytest
from pictures import HOPPER
from playwright.sync_api import expect, sync_playwright
from test_api import NAMES

from camop.settings import load_settings
from tools.rigs.box import standing, until

expect.set_options(timeout=20_000)


@pytest.fixture
def page():
    chromium = shutil.which("chromium")
    assert chromium, "run `make programs`"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": 1200, "height": 900}
        )
        errors, requests = [], []
        page.on("pageerror", errors.append)
        page.on("request", lambda request: requests.append(request.url))
        page.on(
            "dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else errors.append(dialog)
        )
        yield page
    assert not errors
    assert all("//127.0.0.1:" in url for url in requests)


def tap_face(page, name, side):
    """Faces never quite keep still, so it does not wait for that."""
    faces = page.locator("#faces").get_by_role("button", name=name)
    expect(faces.first).to_be_visible()
    boxes = sorted((face.bounding_box() for face in faces.all()), key=lambda box: box["x"])
    page.mouse.click(
        boxes[side]["x"] + boxes[side]["width"] / 2, boxes[side]["y"] + boxes[side]["height"] / 2
    )


def at_rest(bench):
    before = bench.pan
    time.sleep(0.5)
    return abs(bench.pan - before) < 0.05


def test_an_operators_first_session(page, make_bench):
    bench = make_bench().calibrated()
    bench.studio.play(standing(-9, 11))
    box, status = bench.run(), page.get_by_role("status").first

    page.goto(box.link.partition("?")[0])
    page.get_by_label("camop link").fill("wrong")
    page.get_by_role("button", name="Log in").click()
    expect(page.get_by_text("That is not the key.")).to_be_visible()
    page.get_by_label("camop link").fill(box.link)
    page.get_by_role("button", name="Log in").click()
    expect(status).to_contain_text("nobody is enrolled")
    for step in ("The picture", "The axes", "The presenter", "The microphone", "A trial recording"):
        expect(page.locator("#guide h2")).to_contain_text(step)
        page.locator("#guide-next").click()
    expect(page.locator("#guide")).to_be_hidden()

    page.get_by_label("Person's name").fill("Eileen")
    page.get_by_role("button", name="From the picture").click()
    tap_face(page, "guest", 0)
    expect(status).to_have_text("Following Eileen.")
    until(lambda: abs(bench.pan + 9) < 2.5)

    tap_face(page, "guest", -1)
    expect(status).to_have_text("Following a guest.")
    until(lambda: abs(bench.pan - 11) < 2.5)
    assert box.call("people") == [{"name": "Eileen", "faces": pytest.approx(2, abs=2)}]
    page.get_by_label("Preset name").fill("Guest's chair")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Follow", exact=True).click()
    until(lambda: abs(bench.pan + 9) < 2.5)

    assert box.state()["pulse"] == {"on": False, "faces": []}
    page.get_by_text("Pulse", exact=True).click()
    page.get_by_role("button", name="Measure").click()
    expect(page.locator("#pulses")).to_contain_text("Eileen")
    page.get_by_role("button", name="Measure").click()
    expect(page.locator("#pulses")).to_be_empty()

    page.keyboard.down("ArrowLeft")
    expect(status).to_have_text("Steered by hand.")
    until(lambda: bench.pan < -15)
    page.keyboard.up("ArrowLeft")
    expect(status).to_have_text("Following Eileen.")
    page.get_by_label("Tilt up").hover()
    page.mouse.down()
    until(lambda: bench.board.motors[1].angle > 4)
    page.mouse.up()

    page.get_by_role("button", name="Record", exact=True).click()
    page.get_by_role("button", name="Guest's chair", exact=True).click()
    expect(status).to_have_text("Following is switched off.")
    until(lambda: abs(bench.pan - 11) < 3)
    page.get_by_role("button", name="Stop 0:").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    with av.open(download.value.path()) as video:
        assert download.value.suggested_filename.endswith(".mp4")
        assert [stream.type for stream in video.streams] == ["video", "audio"]
        assert len(list(video.decode(video=0))) > 20


def test_a_phone_with_a_gamepad_zones_and_odd_names(page, bench, home, camop):
    page.set_viewport_size({"width": 375, "height": 740})
    page.add_init_script("window.stick = [0, 0]; navigator.getGamepads = () => [null, { axes: stick }]")
    page.goto((box := bench.run()).link)
    expect(page.get_by_role("status").first).to_contain_text("nobody is in view")
    assert "key" not in page.url

    page.evaluate("stick = [0.6, 0]")
    until(lambda: bench.pan > 5)
    page.evaluate("stick = [0, 0]")
    until(lambda: at_rest(bench))
    page.get_by_text("Framing").click()
    page.get_by_label("Style").select_option("calm")
    page.get_by_role("button", name="Right", exact=True).click()
    page.get_by_role("button", name="Draw a zone").click()
    page.locator("#picture").drag_to(
        page.locator("#picture"), source_position={"x": 187, "y": 20}, target_position={"x": 370, "y": 190}
    )
    expect(page.locator("#zones li")).to_have_count(1)
    stored = load_settings(home / "settings.toml")
    assert (stored.style, stored.limits.right) == ("calm", pytest.approx(bench.pan, abs=2))
    assert (stored.ignore[0].left, stored.ignore[0].right) == pytest.approx(
        (bench.pan, bench.pan + 30), abs=2
    )

    bench.studio.play(standing(-120, -8))
    for count, name in enumerate(NAMES[:4], 2):
        page.get_by_label("Person's name").fill(name)
        page.locator("#upload").set_input_files(HOPPER)
        expect(page.locator("#toast")).to_contain_text(f"{name} is enrolled.")
        expect(page.locator("#people li")).to_have_count(count)
        box.call("presets", {"name": name})
    expect(page.locator("#people li > span")).to_have_text(["Eileen", *NAMES[:4]])
    expect(page.locator("#faces span")).to_have_text([NAMES[0]])
    assert page.evaluate("document.scripts.length == 1 && document.documentElement.scrollWidth <= innerWidth")
    page.get_by_label(f"Forget {NAMES[1]}").click()
    expect(page.locator("#people li")).to_have_count(4)

    camop("link", "--reset")
    expect(page.get_by_role("button", name="Log in")).to_be_visible()
