// The live picture: what is drawn on it, and taps and drags.

import { $, call, fill, make } from "./common.js";

const picture = $("#picture");
const image = $("#picture img");
const buttons = new Map();
let onTap = null;
let corner = null;
let drawn = null;

const percent = (share) => `${100 * share}%`;
const corners = ([x, y, w, h]) => [[x, y], [x + w, y], [x + w, y + h], [x, y + h]];

function hint(text) {
  Object.assign($("#hint"), { textContent: text, hidden: !text });
  if (text) picture.scrollIntoView({ block: "nearest", behavior: "smooth" });
}

export function askForFace(text, then) {
  hint(text);
  onTap = then;
}

export function askForZone() {
  hint("Drag over the part to ignore.");
  picture.classList.add("drawing");
}

export async function showPicture(jpeg, state) {
  picture.classList.toggle("blank", !jpeg.size);
  if (!jpeg.size) return;
  URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(jpeg);
  await image.decode().catch(() => {});
  picture.style.aspectRatio = state.health.picture?.join(" / ") ?? "";
  const marks = state.marks ?? { faces: [], people: [], ignored: [], limits: [], presets: {} };
  $("#picture svg").replaceChildren(
    polygon(marks.dead_zone ? corners(marks.dead_zone) : [], "dead"),
    polygon(marks.limits, "limits"),
    ...[...marks.ignored, drawn ? corners(drawn) : []].map((outline) => polygon(outline, "ignored")),
  );
  fill($("#labels"), Object.entries(marks.presets), ([name, [x, y]]) => {
    const label = make("span", {}, name);
    Object.assign(label.style, { left: percent(x), top: percent(y) });
    return label;
  });
  showPeople(marks, state.target);
}

function polygon(points, kind) {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", "polygon");
  shape.setAttribute("points", points.join(" "));
  shape.setAttribute("class", kind);
  return shape;
}

// Each person's button is their whole body. Of two that overlap, the smaller is on top, so both can be reached.
function showPeople({ people, faces }, target) {
  for (const [track, button] of buttons) {
    if (!people.some((person) => person.track === track)) buttons.delete(track) && button.remove();
  }
  for (const { track, body, name } of people) {
    if (!buttons.has(track)) {
      // People move, so a press counts at once. A click with no detail is the keyboard's.
      const events = { onpointerdown: () => tapped(track), onclick: (click) => click.detail || tapped(track) };
      buttons.set(track, $("#faces").appendChild(make("button", events, make("span"))));
    }
    const button = buttons.get(track);
    const [left, top, width, height] = body.map(percent);
    Object.assign(button.style, { left, top, width, height, zIndex: Math.round(100 * (1 - Math.min(body[2], 1))) });
    button.firstChild.textContent = name ?? "guest";
    button.classList.toggle("target", track === target?.track);
    button.classList.toggle("unseen", !faces.some((face) => face.track === track && face.seen));
  }
}

function tapped(track) {
  const then = onTap ?? (() => call("pick", { track }));
  askForFace("", null);
  then(track);
}

function at(event) {
  const { x, y, width, height } = picture.getBoundingClientRect();
  return [(event.clientX - x) / width, (event.clientY - y) / height].map((n) => Math.min(Math.max(n, 0), 1));
}

picture.onpointerdown = (event) => {
  if (!picture.classList.contains("drawing")) return;
  picture.setPointerCapture(event.pointerId);
  corner = at(event);
};

picture.onpointermove = (event) => {
  if (!corner) return;
  const [x, y] = at(event);
  drawn = [Math.min(x, corner[0]), Math.min(y, corner[1]), Math.abs(x - corner[0]), Math.abs(y - corner[1])];
};

picture.onpointerup = () => {
  if (!corner) return;
  if (drawn) call("ignore", { box: drawn });
  corner = drawn = null;
  picture.classList.remove("drawing");
  hint("");
};

addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  askForFace("", null);
  picture.classList.remove("drawing");
});
