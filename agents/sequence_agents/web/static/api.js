// Talking to the server, and what the page remembers across a reload.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function request(path, options) {
  let response;
  try {
    response = await fetch(`/api/${path}`, options);
  } catch {
    throw new Refusal("The server does not answer. Is sequence play still running?", 0);
  }
  const body = await response.json().catch(() => ({ error: "The server failed; see its terminal." }));
  if (!response.ok) throw new Refusal(body.error, response.status);
  return body;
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

// An object whose fields outlive a reload of this tab.
export function remembered(name, defaults) {
  const values = { ...defaults, ...JSON.parse(sessionStorage.getItem(name)) };
  return new Proxy(values, {
    set(target, key, value) {
      target[key] = value;
      sessionStorage.setItem(name, JSON.stringify(target));
      return true;
    },
  });
}
