"""State and commands over MQTT, announced to Home Assistant. docs/studio.md lists the topics."""

import json
import re
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from camop.core.worker import Worker
from camop.errors import CamopError
from camop.follow.controller import STYLES
from camop.service.controls import Controls
from camop.service.state import state_of
from camop.settings import Mqtt

SWITCH = {"ON": True, "OFF": False}


class MqttBridge:
    def __init__(self, settings: Mqtt, controls: Controls) -> None:
        self._settings, self._controls = settings, controls
        self._name = settings.name or re.sub(r"[^\w-]", "-", socket.gethostname(), flags=re.ASCII)
        self._root = f"camop/{self._name}"
        self._published: dict[str, str] = {}
        self._refusal: str | None = None
        self.worker = Worker("mqtt", self._converse, 1.0)
        self.worker.start()

    def close(self) -> None:
        self.worker.close(1)

    def _converse(self) -> None:
        settings, client = self._settings, Client(CallbackAPIVersion.VERSION2)
        client.username_pw_set(settings.username, settings.password)
        client.will_set(f"{self._root}/available", "offline", retain=True)
        client.on_connect, client.on_message = self._connected, self._obey
        if settings.tls:
            client.tls_set()
        self._refusal = None
        try:
            client.connect(settings.host, settings.port, keepalive=15)
            while not (self.worker.stopping or client.loop(0.2)):
                if client.is_connected():
                    self.worker.fault = None
                    self._publish(client)
        except OSError as error:
            self._refusal = error.strerror or "no answer"
        if not self.worker.stopping:
            cause = self._refusal or "it hung up"
            raise CamopError(f"The MQTT broker {settings.host} is not connected ({cause}). Check [mqtt].")
        client.publish(f"{self._root}/available", "offline", retain=True)
        client.disconnect()

    def _connected(self, client: Client, _: object, flags: object, reason: Any, properties: object) -> None:
        self._refusal = str(reason) if reason.is_failure else None
        self._published.clear()
        client.subscribe(f"{self._root}/+/set")

    def _obey(self, client: Client, _: object, message: MQTTMessage) -> None:
        do, text = self._controls, message.payload.decode(errors="replace").strip()
        commands: dict[str, Callable[[], None]] = {
            "following": lambda: do.follow(SWITCH[text.upper()]),
            "recording": lambda: do.record(SWITCH[text.upper()]),
            "preset": lambda: do.recall(text),
            "style": lambda: do.change({"style": text}),
        }
        if not message.retain:  # a kept command is an old one, and would be obeyed again at every start
            with suppress(KeyError, OSError):
                try:
                    commands[message.topic.split("/")[-2]]()
                except CamopError as error:
                    client.publish(f"{self._root}/error", str(error))

    def _publish(self, client: Client) -> None:
        state = state_of(self._controls.appliance)
        told = {
            "status": state["status"],
            "following": "ON" if state["following"] else "OFF",
            "recording": "ON" if state["recording"]["on"] else "OFF",
            "style": state["settings"]["style"],
            "target": state["target"] and state["target"]["name"],
            "problem": "ON" if state["faults"] else "OFF",
        }
        messages = self._discovery(list(dict.fromkeys(["home", *state["settings"]["presets"]])))
        messages |= {f"{self._root}/state": json.dumps(told), f"{self._root}/available": "online"}
        for topic, payload in messages.items():
            if self._published.get(topic) != payload:
                client.publish(topic, payload, retain=True)
                self._published[topic] = payload

    def _discovery(self, presets: list[str]) -> dict[str, str]:
        entities: dict[str, tuple[str, dict[str, object]]] = {
            "status": ("sensor", {}),
            "target": ("sensor", {}),
            "problem": ("binary_sensor", {"device_class": "problem"}),
            "following": ("switch", {}),
            "recording": ("switch", {}),
            "style": ("select", {"options": list(STYLES)}),
            "preset": ("select", {"options": presets}),
        }
        messages, box = {}, f"camop_{self._name}"
        for key, (kind, config) in entities.items():
            config |= {
                "name": key.title(),
                "unique_id": f"{box}_{key}",
                "availability_topic": f"{self._root}/available",
            }
            config["device"] = {"identifiers": [box], "name": f"camop {self._name}"}
            if key != "preset":
                config |= {
                    "state_topic": f"{self._root}/state",
                    "value_template": f"{{{{ value_json.{key} }}}}",
                }
            if kind in ("switch", "select"):
                config["command_topic"] = f"{self._root}/{key}/set"
            messages[f"homeassistant/{kind}/{box}/{key}/config"] = json.dumps(config)
        return messages
