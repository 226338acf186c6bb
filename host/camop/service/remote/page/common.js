// Calls to the box, and the making of elements. Text only ever goes in as text.

export const $ = (selector) => document.querySelector(selector);
export const all = (selector) => [...document.querySelectorAll(selector)];

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Rebuilds a list only when its data has changed, so that a button is never swapped in mid-tap.
export function fill(element, data, build) {
  const key = JSON.stringify(data);
  if (element.filledWith !== key) element.replaceChildren(...data.flatMap(build));
  element.filledWith = key;
}

export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

let fading;
export function toast(text) {
  Object.assign($("#toast"), { textContent: text, hidden: false });
  clearTimeout(fading);
  fading = setTimeout(() => ($("#toast").hidden = true), 6000);
}

// Gives the answer; or shows why there is none, and gives null.
export async function call(path, body, method = body ? "POST" : "GET") {
  try {
    const response = await fetch(`/api/${path}`, {
      method,
      body: body instanceof FormData ? body : JSON.stringify(body),
    });
    if (response.status === 401) location.assign("/login");
    const answer = await response.json();
    if (response.ok) return answer;
    toast(answer.error);
  } catch {
    toast("The box does not answer.");
  }
  return null;
}

export const change = (settings) => call("settings", settings, "PATCH");
