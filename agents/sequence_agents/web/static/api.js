// Talking to the server, and what the page remembers across a reload.

import { tell } from "./dom.js";

const WATCH_MS = 1000;
const outage = document.getElementById("outage");

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function request(path, options) {
  let response;
  try {
    response = await fetch(`api/${path}`, options);
  } catch {
    if (outage.hidden) awaitServer();
    throw new Refusal("", 0); // the banner says it
  }
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  throw new Refusal(body?.error ?? "The server failed; see its terminal.", response.status);
}

// The banner stays just as long as the outage, and then the screen is opened afresh.
async function awaitServer() {
  outage.hidden = false;
  const answers = () => fetch("api/games").then(() => true, () => false);
  do await new Promise((resolve) => setTimeout(resolve, WATCH_MS));
  while (!(await answers()));
  outage.hidden = true;
  dispatchEvent(new Event("server-back"));
}

export const report = (error) => {
  if (!(error instanceof Refusal)) throw error;
  tell(error.message);
};

const tabs = new BroadcastChannel("changes");
export const tellOtherTabs = () => tabs.postMessage("");

// Call `look` every second, and at once when this tab comes forward or another has acted.
export function keepLooking(signal, look) {
  const lookIfUp = () => outage.hidden && look();
  const timer = setInterval(() => document.hidden || lookIfUp(), WATCH_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  document.addEventListener("visibilitychange", lookIfUp, { signal });
  tabs.addEventListener("message", lookIfUp, { signal });
}

export const get = (path, query) => request(query ? `${path}?${new URLSearchParams(query)}` : path);

export const post = (path, body = {}) =>
  request(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

export const remove = (path) => request(path, { method: "DELETE" });

export const upload = (file) =>
  request(`records?${new URLSearchParams({ title: file.name })}`, { method: "POST", body: file });

// An object whose fields outlive a reload of this tab, or with `localStorage` the browser too.
export function remembered(name, defaults, storage = sessionStorage) {
  const values = { ...defaults, ...JSON.parse(storage.getItem(name)) };
  return new Proxy(values, {
    set(target, key, value) {
      target[key] = value;
      storage.setItem(name, JSON.stringify(target));
      return true;
    },
  });
}
