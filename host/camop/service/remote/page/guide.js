// The first run, step by step.

import { $, call, change, fill, make, say } from "./common.js";

const STEPS = [
  {
    title: "The picture",
    text: "Point the camera at where the presenter will stand. Is the picture upright?",
    state: (s) => s.faults.camera ?? (s.health.picture ? `It is ${s.health.picture.join(" by ")}.` : "Waiting…"),
    action: ["It is upside down", (s) => change({ upside_down: !s.settings.upside_down })],
  },
  {
    title: "The axes",
    text: "The head wiggles to learn how it is wired. Then try the arrows: right should turn it right.",
    state: (s) =>
      s.status === "calibrating" ? s.message
      : s.health.board?.state !== "ready" ? s.faults.board ?? "There is no board, so the camera is fixed."
      : s.faults.calibration ?? (s.calibrated ? "It is calibrated." : "It is not calibrated yet."),
    action: ["Calibrate again", () => $("#calibrate").click()],
  },
  {
    title: "The presenter",
    text: "Have them face the camera. Type their name under People, and tap their face.",
    state: (s) => (s.people.length ? `Enrolled: ${s.people.join(", ")}.` : "Nobody is enrolled yet."),
    action: ["Enrol someone", () => (($("#people-panel").open = true), $("#enrol input").focus())],
  },
  {
    title: "The microphone",
    text: "Plug in a USB microphone, and speak. The meter should peak between -20 and -6 dB.",
    state: (s) => s.faults.microphone ?? (s.health.sound_db === null ? "There is none." : `${s.health.sound_db} dB`),
  },
  {
    title: "A trial recording",
    text: "Record a few seconds and stop. Then download it under Recordings, and play it.",
    state: (s) => (s.recording.on ? "Recording." : `There is room for ${s.recording.minutes_left} minutes.`),
    action: ["Start or stop", () => $("#record").click()],
  },
];
let step; // undefined until the first state has come; null while closed

export function showGuide(state) {
  if (step === undefined) step = state.people.length || localStorage.guided ? null : 0;
  $("#guide").hidden = step === null;
  if (step === null) return;
  const { title, text, action } = STEPS[step];
  fill($("#guide ol"), STEPS.map((_, i) => i <= step), (reached) => make("li", { className: reached ? "reached" : "" }));
  say($("#guide h2"), `${step + 1}. ${title}`);
  say($("#guide-text"), text);
  say($("#guide-state"), STEPS[step].state(state));
  say($("#guide-next"), step + 1 < STEPS.length ? "Next" : "Finish");
  say($("#guide-action"), action?.[0] ?? "");
  Object.assign($("#guide-action"), { hidden: !action, onclick: () => action[1](state) });
}

$("#guide-next").onclick = () => {
  if (++step === STEPS.length) [step, localStorage.guided] = [null, true];
};

$("#open-guide").onclick = () => {
  step = 0;
  scrollTo({ top: 0, behavior: "smooth" });
};
