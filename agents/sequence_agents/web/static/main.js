// Chooses the screen from the address: the lobby, a game in play, a replay, or a real table.

import { get, keepLooking, report } from "./api.js";
import { BoardEntry } from "./board_entry.js";
import { closeQuestion } from "./dom.js";
import { Lobby } from "./lobby.js";
import { Play } from "./play.js";
import { RealTable } from "./real_table.js";
import { Replay } from "./replay.js";
import "./taps.js";

let visit = new AbortController();

async function route() {
  visit.abort();
  closeQuestion();
  visit = new AbortController();
  const { signal } = visit;
  const place = new URLSearchParams(location.hash.slice(1));
  for (const id of ["subtitle", "rules-text"]) document.getElementById(id).replaceChildren();
  try {
    if (place.has("game")) await openGame(place, signal);
    else if (place.has("advice")) await new RealTable(signal).open();
    else if (place.has("board")) await new BoardEntry(place.get("board"), signal).open();
    else await new Lobby(place.has("table"), signal).open();
    if (!signal.aborted) scrollTo(0, 0);
  } catch (error) {
    leave(error, signal);
  }
}

// A screen whose game is gone gives way to the lobby.
function leave(error, signal) {
  if (signal.aborted) return;
  report(error);
  if (error.status && location.hash) location.replace("#");
}

async function openGame(place, signal) {
  const path = `games/${encodeURIComponent(place.get("game"))}`;
  const state = await get(path);
  const screen = state.stage === "over" ? new Replay(path, place, signal) : new Play(path, signal, route);
  await screen.open(state);
  if (signal.aborted) return;
  keepLooking(signal, () => get(path).then((news) => screen.hear?.(news), (error) => leave(error, signal)));
}

const help = document.getElementById("help");
document.getElementById("help-button").addEventListener("click", () => {
  help.showModal();
  help.scrollTo(0, 0);
});
document.getElementById("help-close").addEventListener("click", () => help.close());
history.scrollRestoration = "manual";
addEventListener("hashchange", route);
addEventListener("server-back", route);
addEventListener("storage", () => location.hash === "#advice" && route()); // from another tab
route();
