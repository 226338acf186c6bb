"""VISCA in both directions, and MQTT through a real mosquitto."""

import json
import socket
import time
from contextlib import closing, nullcontext
from random import Random

import pytest
import visca_over_ip
from hypothesis import given
from hypothesis import strategies as st
from paho.mqtt.client import CallbackAPIVersion, Client
from ptz import Ptz
from servers import MOSQUITTO, free_port

from camop.core.optics import STILL, Angles, Goal
from camop.ptz.reconnect import Reconnector
from camop.ptz.visca.camera import TRAVEL, ViscaCamera
from camop.ptz.visca.messages import Message, from_nibbles, to_nibbles
from camop.sim.camera import Hardware
from camop.sim.live import LiveStudio
from tools.rigs.box import Running, pacing, standing, until
from tools.rigs.webcam import Webcam


@given(st.integers(-0x8000, 0x7FFF), st.sampled_from([None, 0x0100, 0x0111]), st.integers(0, 2**32 - 1))
def test_messages_come_back_as_they_went(position, kind, number):
    message = Message(b"\x90\x50" + to_nibbles(position) + b"\xff", kind, number if kind else 0)
    assert Message.read(bytes(message)) == message
    assert from_nibbles(message.payload[2:-1]) == position


def ask(port, words, source="127.0.0.1"):
    """Bare, as joysticks for PTZOptics cameras send it."""
    with socket.socket(type=socket.SOCK_DGRAM) as joystick:
        joystick.bind((source, 0))
        joystick.settimeout(0.5)
        joystick.sendto(bytes.fromhex(words), ("127.0.0.2", port))
        try:
            return joystick.recv(64).hex()
        except TimeoutError:
            return None


def test_an_outside_visca_library_drives_camop_once_it_is_allowed_to(bench):
    bench.studio.play(standing(0))
    box, port = bench.run(), free_port(socket.SOCK_DGRAM)
    box.reaches("following")
    assert ask(port, "81090612ff") is None
    bench.settle(f'[visca]\npeers = ["127.0.0.1"]\nlisten = "127.0.0.2"\nport = {port}\n')
    until(lambda: ask(port, "81090400ff") == "905002ff")
    assert ask(port, "8101060118140203ff", source="127.0.0.3") is None
    camera = visca_over_ip.Camera("127.0.0.2", port)
    camera.pantilt(0, 0)
    assert (box.state()["status"], round(bench.pan)) == ("following", 0)

    camera.pantilt(14, 0)
    until(lambda: bench.pan > 10)
    camera.pantilt(0, 0)
    time.sleep(0.5)
    chair = bench.pan
    assert camera.get_pantilt_position()[0] / 14.4 == pytest.approx(chair, abs=1.2)
    camera.save_preset(3)
    camera.pantilt(24, 20, pan_position=-216, tilt_position=72)
    until(lambda: camera.get_pantilt_position() == (-216, 72))
    camera.recall_preset(3)
    until(lambda: abs(bench.pan - chair) < 0.5)
    camera.close_connection()

    with socket.socket(type=socket.SOCK_DGRAM) as desk:
        desk.connect(("127.0.0.2", port))
        desk.settimeout(30)
        crawl, stop_zooming, cancel = "81010602010100030000" + "00" * 4 + "ff", "8101040700ff", "8121ff"
        for words in (crawl, stop_zooming, cancel, cancel):
            desk.send(bytes.fromhex(words))
        assert [desk.recv(64).hex() for _ in range(5)] == [
            "9041ff",
            "9042ff",
            "9052ff",
            "906104ff",
            "906105ff",
        ]

    assert [ask(port, words) for words in ("81097e043aff", "810a115402ff")] == ["905000ff", "9041ff"]
    until(lambda: abs(bench.pan) < 2.5)
    assert [ask(port, words) for words in ("8101043f0209ff", "81017f7fff")] == ["906141ff", "906002ff"]
    with socket.socket(type=socket.SOCK_DGRAM) as babbler:
        for size in range(200):
            babbler.sendto(
                b"\x81"[: size % 2] + Random(size).randbytes(size % 20) + b"\xff", ("127.0.0.2", port)
            )
    until(lambda: ask(port, "81017e043a00ff"))
    assert not box.reaches("paused")["faults"]


def test_camop_calibrates_and_steers_a_visca_camera(cast, enrolled, home):
    (home / "settings.toml").write_text('limits.right = 12\nsound.microphone = "none"')
    with closing(Ptz()) as ptz:
        ptz.origin, ptz.in_real_time = 0, lambda: nullcontext(time.monotonic)
        studio = LiveStudio(ptz, Hardware(fps=15), cast, 0, (640, 360))
        studio.play(standing(-16))
        with (
            closing(Webcam(studio.frames)) as webcam,
            closing(Running(home, "--camera", webcam.url, "--port", ptz.url)) as box,
        ):
            box.reaches("following", 60)
            until(lambda: abs(ptz.pan + 16) < 2.5 and ptz.speeds == [0, 0])
            studio.play(pacing(22, 0.5, 60))
            box.reaches("out_of_reach")
            until(lambda: ptz.speeds[0] < -5)
        until(lambda: ptz.speeds == [0, 0], 1)
    assert 10 < max(pan for _, pan, _ in ptz.history) < 12.5
    assert ptz.limits == {1: pytest.approx(12, abs=0.1)}


def test_a_camera_that_counts_leftward_in_five_digits_is_steered_and_fenced():
    """As Sony's BRC series does. Taken for the usual kind, it would run to its end stop."""

    def arrived():
        head.aim(Goal(time.monotonic(), Angles(-20, 0), STILL))
        return abs(ptz.pan - 20) < 1 and ptz.speeds == [0, 0]

    with (
        closing(Ptz(235.9, 5, -1)) as ptz,
        closing(Reconnector(lambda _: ViscaCamera(ptz.url, 235.9, True))) as head,
    ):
        until(lambda: head.state == "ready")
        head.fence(Angles(-150, TRAVEL.low.tilt), TRAVEL.high)
        until(arrived)
    assert ptz.limits[1] == pytest.approx(150, abs=0.1)
    assert min(pan for _, pan, _ in ptz.history) > -20


def test_mqtt_gives_state_and_discovery_and_takes_commands(bench, daemon):
    port, broker = daemon(["mosquitto", "-c"], MOSQUITTO)
    heard, client = {}, Client(CallbackAPIVersion.VERSION2)
    client.on_message = lambda _, __, message: heard.update({message.topic: message.payload.decode()})
    client.on_connect = lambda *_: client.subscribe("#")
    client.connect("127.0.0.1", port)
    client.loop_start()
    client.publish("camop/hall/recording/set", "ON", retain=True)

    def state():
        return json.loads(heard.get("camop/hall/state", "{}"))

    def entity(kind, name):
        return json.loads(heard[f"homeassistant/{kind}/camop_hall/{name}/config"])

    bench.studio.play(standing(0))
    bench.settle(f'presets."Žofie 李".pan = 9\nmqtt = {{ host = "127.0.0.1", port = {port}, name = "hall" }}')
    box = bench.run()
    until(lambda: state().get("target") == "Eileen")
    assert (state()["recording"], entity("select", "preset")["options"]) == ("OFF", ["home", "Žofie 李"])
    commands = [("select", "style", "calm"), ("select", "preset", "Žofie 李"), ("switch", "recording", "ON")]
    for kind, name, payload in [("select", "style", "wild"), ("switch", "following", "?"), *commands]:
        client.publish(entity(kind, name)["command_topic"], payload)
    until(
        lambda: (
            bench.pan > 7.5
            and state().items() >= {"style": "calm", "recording": "ON", "following": "OFF"}.items()
        )
    )
    assert "`style`" in heard["camop/hall/error"]

    broker.kill()
    until(lambda: "mqtt" in box.state()["faults"])
    heard.clear()
    daemon(["mosquitto", "-c"], MOSQUITTO, port)
    until(lambda: heard.get("camop/hall/available") == "online")
    box.process.kill()
    until(lambda: heard["camop/hall/available"] == "offline")
    client.loop_stop()
