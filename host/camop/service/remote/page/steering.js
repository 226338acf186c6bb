// Arrows, keys and a gamepad. Each order lapses in 0.4 s, so a lost connection stops the head.

import { all, call } from "./common.js";

const KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const SLOWEST = 0.15, RAMP_MS = 1500, REPEAT_MS = 100, STICK_REST = 0.15;
const held = new Map();
let heldSince = 0, sentAt = 0, sent = "0,0", busy = false;

function wanted() {
  const pace = Math.min(SLOWEST + (performance.now() - heldSince) / RAMP_MS, 1) * 0.7;
  const ways = [...held.values()].map((way) => way.map((n) => n * pace));
  for (const pad of navigator.getGamepads?.() ?? []) {
    if (pad?.axes.length > 1) {
      ways.push([pad.axes[0], -pad.axes[1]].map((n) => (Math.abs(n) > STICK_REST ? n * Math.abs(n) : 0)));
    }
  }
  return [0, 1].map((axis) => Math.max(-1, Math.min(ways.reduce((sum, way) => sum + way[axis], 0), 1)));
}

// One call at a time, so that a stop cannot be overtaken by the move before it.
async function send() {
  const [pan, tilt] = wanted();
  const ways = [pan, tilt].map(Math.sign).join();
  if (busy || (ways === sent && (ways === "0,0" || performance.now() - sentAt < REPEAT_MS))) return;
  [busy, sent, sentAt] = [true, ways, performance.now()];
  await call("drive", { pan, tilt });
  busy = false;
}

function hold(what, way) {
  if (!held.size) heldSince = performance.now();
  way ? held.set(what, way) : held.delete(what);
  send();
}

for (const arrow of all("#arrows button")) {
  arrow.onpointerdown = (event) => {
    arrow.setPointerCapture(event.pointerId);
    hold(arrow, arrow.dataset.way.split(" ").map(Number));
  };
  arrow.onlostpointercapture = () => hold(arrow);
  arrow.oncontextmenu = (event) => event.preventDefault();
}

addEventListener("keydown", (event) => {
  if (!(event.key in KEYS) || event.target.matches("input, select")) return;
  event.preventDefault();
  if (!event.repeat) hold(event.key, KEYS[event.key]);
});
addEventListener("keyup", (event) => hold(event.key));
addEventListener("blur", () => held.clear());
setInterval(send, 16);
