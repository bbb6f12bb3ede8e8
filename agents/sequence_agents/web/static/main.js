// Chooses the screen from the address: the lobby, a game in play, or a replay.

import { get } from "./api.js";
import { tell } from "./dom.js";
import { Lobby } from "./lobby.js";
import { Play } from "./play.js";
import { Replay } from "./replay.js";

let visit = new AbortController();

async function route() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const key = new URLSearchParams(location.hash.slice(1)).get("game");
  document.getElementById("subtitle").replaceChildren();
  try {
    if (key) await openGame(`games/${encodeURIComponent(key)}`, signal);
    else await new Lobby(signal).open();
  } catch (error) {
    if (signal.aborted) return;
    tell(error.message);
    if (key && error.status === 404) location.replace("#");
  }
}

async function openGame(path, signal) {
  const state = await get(path);
  if (state.stage === "over") await new Replay(path, state, signal).open();
  else await new Play(path, signal, route).open(state);
}

const help = document.getElementById("help");
document.getElementById("help-button").addEventListener("click", () => help.showModal());
document.getElementById("help-close").addEventListener("click", () => help.close());
// A held Enter key would press whichever button comes next.
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault();
});
addEventListener("hashchange", route);
route();
