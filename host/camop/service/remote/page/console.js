// Keeps the page in step with the box.

import { $, all, call, change, fill, make, say, toast } from "./common.js";
import { showGuide } from "./guide.js";
import { remover, row, showPeople, showRecordings } from "./library.js";
import { askForZone, showPicture } from "./picture.js";
import "./steering.js";

const SILENCE_MS = 4000;
let state;

const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
const span = (minutes) => (minutes < 300 ? `${minutes} min` : `${Math.floor(minutes / 60)} h`);
const degrees = (angle) => `${Math.round(angle)}°`;
const followsPresenter = () => state.following && !state.picked && state.status !== "manual";

function show() {
  const { health, recording, settings, target } = state;
  const guest = target && (target.name ? target.name === "picked " : state.picked);
  const whom = state.status === "following" && (guest ? "a guest" : target?.name);
  say($("#status"), whom ? `Following ${whom}.` : state.message);
  $("#status").classList.toggle("good", state.status === "following");
  $("#follow").ariaPressed = followsPresenter();
  $("#record").ariaPressed = recording.on;
  say($("#record"), recording.on ? `Stop ${clock(recording.seconds ?? 0)}` : "Record");
  $("meter").value = health.sound_db ?? -60;
  say($("#left"), `${health.sound_db === null ? "No sound · " : ""}${span(recording.minutes_left ?? 0)} left`);
  say($("#pose"), state.pose.map(degrees).join("\n"));
  fill($("#faults"), Object.values(state.faults), (fault) => make("li", {}, fault));
  for (const select of all("[data-setting]")) {
    if (select !== document.activeElement) select.value = settings[select.dataset.setting];
  }
  showPresets(settings.presets);
  showZones(settings.ignore);
  showPulse(state.pulse);
  showHealth(health);
  showPeople(state.people);
  showGuide(state);
}

function showPresets(presets) {
  const names = [...new Set(["home", ...Object.keys(presets)])];
  fill($("#presets"), names.map((name) => [name, Object.hasOwn(presets, name)]), ([name, saved]) => {
    const remove = () => confirm(`Delete ${name}?`) && call("presets", { name }, "DELETE");
    const recall = make("button", { onclick: () => call("recall", { name }) }, name);
    return make("span", {}, recall, saved ? remover(`Delete ${name}`, remove) : "");
  });
}

function showZones(zones) {
  fill($("#zones"), zones, (zone, index) => {
    const remove = () => change({ ignore: zones.filter((_, other) => other !== index) });
    return row(`Pan ${degrees(zone.left)} to ${degrees(zone.right)}`, "", remover("Delete this zone", remove));
  });
}

function showPulse({ on, faces }) {
  $("#pulse").ariaPressed = on;
  fill($("#pulses"), faces, ({ track, name, bpm, reason }) =>
    row(name && name !== "picked " ? name : `Guest ${track}`, bpm ? `${Math.round(bpm)} bpm` : (reason ?? "measuring…")),
  );
}

function showHealth({ board, ...health }) {
  const readings = {
    "Frame rate": `${Math.round(health.fps)} a second`,
    Latency: health.latency_ms && `${health.latency_ms} ms`,
    Detector: health.detector,
    Recognizer: health.recognizer,
    Board: board && [board.motors, board.state].filter(Boolean).join(", "),
    Encoder: health.encoder ?? "idle",
    Temperature: health.celsius && `${Math.round(health.celsius)} °C`,
    Disk: `${(health.free_bytes / 1e9).toFixed(1)} GB free`,
  };
  fill($("#health"), Object.entries(readings), ([name, it]) => [make("dt", {}, name), make("dd", {}, it ?? "none")]);
  $("#shut-down").hidden = !health.can_shut_down;
}

// Each picture is asked for once the last is shown, so a slow phone is never behind.
function connect() {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/live`);
  let silence = setTimeout(lost, SILENCE_MS);

  async function lost() {
    socket.onclose = socket.onmessage = null;
    socket.close();
    clearTimeout(silence);
    say($("#status"), "The box does not answer. Trying again…");
    $("#status").classList.remove("good");
    $("#picture").classList.add("blank");
    const answer = await fetch("/api/state", { signal: AbortSignal.timeout(2000) }).catch(() => null);
    answer?.status === 401 ? location.assign("/login") : setTimeout(connect, 1000);
  }

  socket.onopen = () => socket.send("next");
  socket.onclose = lost;
  socket.onmessage = async ({ data }) => {
    clearTimeout(silence);
    silence = setTimeout(lost, SILENCE_MS);
    if (typeof data === "string") {
      state = JSON.parse(data);
      return show();
    }
    if (document.hidden) await new Promise((resume) => setTimeout(resume, 1000));
    await showPicture(data, state);
    socket.send("next");
  };
}

$("#follow").onclick = () => call("follow", { on: !followsPresenter() });
$("#record").onclick = () => call("record", { on: !state.recording.on });
$("#pulse").onclick = () => call("pulse", { on: !state.pulse.on });
$("#draw-zone").onclick = askForZone;
$("#no-limits").onclick = () => change({ limits: null });
$("#calibrate").onclick = async () => (await call("calibrate", {})) && toast("It is calibrated.");
$("#shut-down").onclick = async () => {
  if (confirm("Shut the box down?") && (await call("shutdown", {}))) toast("Unplug it in half a minute.");
};
$("#save-preset").onsubmit = async (event) => {
  event.preventDefault();
  if (await call("presets", { name: event.target.elements.name.value })) event.target.reset();
};
for (const select of all("[data-setting]")) {
  select.onchange = () => change({ [select.dataset.setting]: select.value });
}
for (const button of all("[data-side]")) {
  const { side } = button.dataset;
  const axis = Number(side === "top" || side === "bottom");
  button.onclick = () => change({ limits: { ...state.settings.limits, [side]: state.pose[axis] } });
}

history.replaceState(null, "", "/"); // the key leaves the address bar
connect();
showRecordings();
setInterval(() => document.hidden || showRecordings(), 1500);
