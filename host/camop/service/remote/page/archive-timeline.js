// Draws appearances file by file, and plays from the moment clicked. The stand-alone report holds a copy,
// so it imports nothing.

const element = (tag, properties = {}, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

export const clock = (seconds) => {
  const [minutes, rest] = [Math.floor(seconds / 60), String(Math.floor(seconds % 60)).padStart(2, "0")];
  return minutes < 60 ? `${minutes}:${rest}` : `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
};
export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export function summary(files) {
  const all = files.flatMap((file) => file.appearances);
  const seconds = all.reduce((sum, it) => sum + it.end - it.start, 0);
  return `${counted(all.length, "appearance")} in ${counted(files.length, "file")}, ${clock(seconds)} on screen`;
}

// `links` gives the address of a track's `face`, of a file's `media`, and perhaps of a `clip` of it.
export function draw(list, viewer, files, links) {
  const show = (caption, ...media) => {
    viewer.replaceChildren(...media, element("figcaption", {}, ...caption));
    viewer.hidden = false;
  };

  function play(file, time, end, head) {
    if (file.photo) return show([file.name], element("img", { src: links.media(file), alt: "" }));
    const video = element("video", { src: `${links.media(file)}#t=${time.toFixed(2)}`, controls: true, autoplay: true });
    const clip = links.clip?.(file, time, end);
    let offset = 0;
    const fail = () => {
      if (!clip || offset || video.src.endsWith(clip)) return show([`${file.name} cannot be played here. Cut clips of it with camop find --clips.`]);
      [offset, video.src] = [time, clip];
    };
    video.onerror = fail;
    video.onloadedmetadata = () => video.videoWidth || fail();
    video.ontimeupdate = () => (head.style.left = `${(100 * (offset + video.currentTime)) / file.seconds}%`);
    for (const other of list.querySelectorAll(".head")) other.hidden = other !== head;
    show([file.name, ...(clip ? [element("a", { href: clip, download: "clip.mp4" }, "Save this clip")] : [])], video);
  }

  function card(file) {
    const head = element("i", { className: "head", hidden: true });
    const share = (seconds) => `${(100 * seconds) / (file.seconds || 1)}%`;
    const ordered = file.appearances.toSorted((a, b) => a.start - b.start);
    const button = (it, properties, ...children) => {
      const title = `${file.photo ? "" : `${clock(it.start)} to ${clock(it.end)}, `}score ${it.score.toFixed(2)}`;
      return element("button", { title, ...properties }, ...children);
    };
    const faces = ordered.map((it) => {
      const src = links.face(it.track);
      const face = src ? [element("img", { loading: "lazy", src, alt: "", onerror: ({ target }) => target.remove() })] : [];
      return button(it, { onclick: () => play(file, it.start, it.end, head) }, ...face, file.photo ? "Photo" : clock(it.start));
    });
    const timeline = element("div", { className: "timeline", hidden: file.photo },
      ...file.cuts.map((time) => element("i", { style: `left: ${share(time)}` })),
      ...ordered.map((it) => element("b", { style: `left: ${share(it.start)}; width: ${share(it.end - it.start)}` })),
      head);
    timeline.onclick = ({ clientX }) => {
      const { left, width } = timeline.getBoundingClientRect();
      const time = Math.max(((clientX - left) / width) * file.seconds, 0);
      play(file, time, ordered.find((it) => it.start <= time && time < it.end)?.end ?? time + 20, head);
    };
    const facts = [file.photo ? "" : clock(file.seconds), file.online ? "" : "offline"].join(" ");
    return element("section", { className: file.photo ? "photo" : "video" },
      element("h2", {}, file.name, element("small", {}, facts)), timeline, element("div", { className: "faces" }, ...faces));
  }

  list.replaceChildren(...files.map(card));
}
