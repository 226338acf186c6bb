// The archive's page: the groups and their edits, and the search.

import { clock, counted, draw, summary } from "./archive-timeline.js";
import { $, call, make } from "./common.js";

const EXPORTS = { csv: "CSV", vtt: "WebVTT", edl: "EDL", otio: "OpenTimelineIO" };
const links = {
  face: (track) => `/api/archive/faces/${track}`,
  media: (file) => `/api/archive/files/${file.id}`,
  clip: (file, start, end) => `/api/archive/files/${file.id}/clip?${new URLSearchParams({ start, end: Math.min(end, start + 600) })}`,
};
const chosen = new Set();
const strays = new Set();
let latest;

// A face that is in the set while it is pressed.
function toggle(set, value, track, labels, changed = () => {}) {
  const face = make("img", { loading: "lazy", src: links.face(track), alt: "" });
  const button = make("button", { ariaPressed: set.has(value) }, face, ...labels);
  button.onclick = () => {
    if (!set.delete(value)) set.add(value);
    button.ariaPressed = set.has(value);
    changed();
  };
  return button;
}

async function find(people, speaking = false) {
  const query = (latest = new URLSearchParams([...people.map((who) => ["who", who]), ["speaking", speaking]]));
  const found = people.length ? await call(`archive/find?${query}`) : { total: 0, files: [] };
  if (!found || query !== latest) return;
  const shown = found.files.reduce((sum, file) => sum + file.appearances.length, 0);
  $("#summary").textContent = !people.length ? "" : summary(found.files) + (found.total > shown ? `: the best of ${found.total}` : "");
  const videos = found.files.filter((file) => !file.photo).length;
  const formats = Object.keys(EXPORTS).filter((format) => ({ csv: found.total, vtt: videos === 1 })[format] ?? videos);
  $("#exports").replaceChildren(...formats.map((format) => make("a", { href: `/api/archive/find?${query}&format=${format}` }, EXPORTS[format])));
  $("#viewer").replaceChildren();
  $("#viewer").hidden = true;
  draw($("#results"), $("#viewer"), found.files, links);
}

function choose() {
  $("#name").disabled = $("#split").disabled = chosen.size !== 1;
  $("#merge").disabled = chosen.size < 2;
  $("#dismiss").disabled = !chosen.size;
  $("#splitting").hidden = true;
  find([...chosen].map((number) => `group:${number}`));
}

async function list() {
  const dismissed = $("#dismissed").checked;
  const { names, groups } = (await call(`archive/groups${dismissed ? "?dismissed" : ""}`)) ?? { names: [], groups: [] };
  $("#names").replaceChildren(...names.map((value) => make("option", { value })));
  $("#dismiss").textContent = dismissed ? "Restore" : "Dismiss";
  $("#advice").textContent = groups.length ? "Choose one to find them, or several to find them together."
    : dismissed ? "Nobody is dismissed." : "No faces yet. Run camop index FOLDER on the box.";
  $("#groups").replaceChildren(...groups.map(({ number, name, seconds, files, cover }) => {
    const amount = make("small", {}, seconds ? clock(seconds) : counted(files, "photo"));
    return toggle(chosen, number, cover, [make("span", {}, name ?? `Group ${number}`), amount], choose);
  }));
  choose();
}

async function edit(action, more = {}) {
  if (await call("archive/groups", { action, groups: [...chosen], ...more })) {
    chosen.clear();
    $("#naming").reset();
    list();
  }
}

$("#search").onsubmit = (event) => {
  event.preventDefault();
  const { who, with: other, speaking } = event.target.elements;
  find([who.value, other.value].filter((name) => name.trim()), speaking.checked);
};
$("#naming").onsubmit = (event) => {
  event.preventDefault();
  edit("name", { name: event.target.elements.called.value });
};
$("#merge").onclick = () => edit("merge");
$("#dismiss").onclick = () => edit($("#dismissed").checked ? "restore" : "dismiss");
$("#move").onclick = () => edit("split", { tracks: [...strays] });
$("#split").onclick = async () => {
  const members = (await call(`archive/groups/${[...chosen][0]}`)) ?? [];
  strays.clear();
  $("#members").replaceChildren(...members.map(({ track, file, start }) =>
    Object.assign(toggle(strays, track, track, [clock(start)]), { title: file })));
  $("#splitting").hidden = false;
};
$("#dismissed").onchange = () => {
  chosen.clear();
  list();
};
list();
