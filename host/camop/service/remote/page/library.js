// The people and the recordings.

import { $, call, fill, make, toast } from "./common.js";
import { askForFace } from "./picture.js";

const form = $("#enrol");

export function row(text, note, ...buttons) {
  return make("li", {}, make("span", {}, text, make("small", {}, note)), ...buttons);
}

export function remover(label, remove) {
  return make("button", { className: "quiet", ariaLabel: label, title: label, onclick: remove }, "✕");
}

async function forget(name) {
  const done = confirm(`Forget ${name}?`) && (await call("people", { name }, "DELETE"));
  if (done?.recordings?.length) {
    toast(`${done.name} is forgotten. These recordings may show them, and are kept: ${done.recordings.join(", ")}`);
  }
}

export function showPeople(names) {
  fill($("#people"), names, (name) => row(name, "", remover(`Forget ${name}`, () => forget(name))));
}

export async function showRecordings() {
  const response = await fetch("/api/recordings").catch(() => null);
  if (!response?.ok) return;
  const recordings = (await response.json()).map((it) => (it.state === "recording" ? { ...it, bytes: 0 } : it));
  fill($("#recordings"), recordings, ({ name, bytes, state }) => {
    const [number, date, time] = name.split("_");
    const title = `No. ${+number}, ${date} ${time.slice(0, 2)}:${time.slice(2)}`;
    if (state === "recording") return row(title, "recording now");
    const remove = () => confirm(`Delete ${title}?`) && call("recordings", { name }, "DELETE").then(showRecordings);
    const link = make("a", { href: `/api/recordings/${name}`, download: "" }, "Download");
    return row(title, `${(bytes / 1e6).toFixed(1)} MB`, link, remover(`Delete ${title}`, remove));
  });
}

async function enrol(body) {
  const done = await call("people", body);
  if (!done) return;
  toast([`${done.name} is enrolled.`, ...done.notes].join(" "));
  form.reset();
}

form.onsubmit = (event) => {
  event.preventDefault();
  const name = form.elements.name.value;
  askForFace(`Tap the face of ${name}.`, (track) => {
    toast("Look at the camera for three seconds, and turn your head a little.");
    enrol({ name, track });
  });
};

$("#choose").onclick = () => form.reportValidity() && $("#upload").click();

$("#upload").onchange = ({ target }) => {
  const body = new FormData();
  body.append("name", form.elements.name.value);
  for (const file of target.files) body.append("file", file);
  target.value = "";
  toast("Enrolling…");
  enrol(body);
};
