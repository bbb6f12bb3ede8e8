// Choosing who sits where, for a new game and for a saved one.

import { field, html, picture, select } from "./dom.js";

export const PERSON = "person";

// `about` pairs each bot on offer with a line that explains it.
export function seatFields(seats, teams, about, onChoose) {
  const choices = [[PERSON, "a person"], ...about.map(([bot]) => [bot, bot])];
  return seats.map((who, seat) => {
    const team = teams[seat % teams.length];
    const isExplained = seats.indexOf(who) < seat;
    return html("div", { class: "seat" },
      picture(team.chip),
      field(`Player ${seat + 1}, ${team.name}`,
        select(`seat-${seat}`, choices, who, (chosen) => onChoose(seat, chosen))),
      !isExplained && html("small", {}, new Map(about).get(who)));
  });
}
