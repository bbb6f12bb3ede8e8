// The board: a grid of buttons that the arrow keys move over.

import { html, picture, svg } from "./dom.js";

const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
const MOST_TAB_STOPS = 8; // among lit cells; a wild card's are reached by the arrow keys

export class Board {
  // Without `onCell` the board is only to look at.
  constructor(kit, onCell) {
    this.kit = kit;
    this.cells = new Map(kit.cells.map((cell) => [cell.name, this.makeCell(cell, onCell)]));
    this.grid = html("div",
      { class: "grid", role: "group", "aria-label": "Board", onkeydown: (event) => this.walk(event) });
    this.element = html("section", { class: "board" });
    this.turn(0);
  }

  // Lay the board out after so many quarter turns clockwise. The cards stay upright.
  turn(quarters) {
    const names = [...this.cells.keys()];
    const { columns: width, rows: height } = this.kit;
    let rows = Array.from({ length: height }, (_, row) => names.slice(row * width, (row + 1) * width));
    for (let turned = 0; turned < quarters % 4; turned++) {
      rows = rows[0].map((_, column) => rows.map((row) => row[column]).reverse());
    }
    rows.forEach((cells, row) => cells.forEach((name, column) => Object.assign(this.cells.get(name), { row, column })));
    this.order = rows.flat();
    const [letter, number] = [(name) => name[0], (name) => name.slice(1)];
    const [across, down] = quarters % 2 ? [number, letter] : [letter, number];
    const labels = (kind, texts) =>
      html("div", { class: kind, "aria-hidden": "true" }, texts.map((text) => html("span", {}, text)));
    this.bands = svg("svg", { class: "bands", viewBox: `0 0 ${rows[0].length} ${rows.length}` });
    this.grid.replaceChildren(...this.order.map((name) => this.cells.get(name).element), this.bands);
    this.element.style.setProperty("--rows", rows.length);
    this.element.style.setProperty("--columns", rows[0].length);
    this.element.replaceChildren(html("div", { class: "frame" },
      labels("letters", rows[0].map(across)), labels("numbers", rows.map((row) => down(row[0]))), this.grid));
  }

  makeCell({ name, title, tile, heart }, onCell) {
    const [piece, heat] = [html("span", { class: "piece" }), html("span", { class: "heat" })];
    const role = onCell ? { type: "button", onclick: () => onCell(name) } : { role: "img" };
    const element = html(onCell ? "button" : "div",
      { id: `cell-${name}`, class: "cell", ...role }, picture(tile), piece, heat, heart && picture(heart, { class: "heart" }));
    return { element, piece, heat, title, heart };
  }

  // Show another card on a cell.
  print(name, { title, tile }) {
    const cell = this.cells.get(name);
    if (cell.title !== title) cell.element.firstChild.replaceWith(picture(tile));
    cell.title = title;
  }

  // `lit` is a Set of cells, or null while no card is chosen. `heat` maps cells to { share, rank }.
  // `played` lists the cells of the move that came next.
  show(position, lit = null, heat = new Map(), played = []) {
    const locked = new Set(position.sequences.flatMap(({ cells }) => cells));
    const stops = lit?.size ? [...lit] : [position.last?.cell ?? this.order[0]];
    if (stops.length > MOST_TAB_STOPS) stops.splice(0, Infinity, this.order.find((name) => lit.has(name)));
    this.grid.classList.toggle("choosing", Boolean(lit?.size));
    for (const [name, cell] of this.cells) {
      const team = this.kit.teams[position.chips[name]];
      const isLast = position.last?.cell === name;
      this.showChip(cell, team, locked.has(name), isLast);
      this.showHeat(cell, heat.get(name));
      const { classList } = cell.element;
      const isLit = classList.toggle("lit", Boolean(lit?.has(name)));
      const isPlayed = classList.toggle("played", played.includes(name));
      classList.toggle("last", isLast && !played.length);
      classList.toggle("removed", isLast && !played.length && position.last.removed);
      if (cell.element.type) cell.element.tabIndex = stops.includes(name) ? 0 : -1;
      const chip = team && `${locked.has(name) ? "locked " : ""}${team.name} chip`;
      const rank = heat.has(name) && `the coach's choice ${heat.get(name).rank}`;
      const facts = [name, cell.title, cell.heart && "heart", chip, isLast && "last move", isPlayed && "played next", isLit && "playable", rank];
      cell.element.title = cell.element.ariaLabel = facts.filter(Boolean).join(", ");
    }
    this.bands.replaceChildren(...position.sequences.flatMap((sequence) => this.band(sequence)));
  }

  showChip(cell, team, locked, isLast) {
    const drawing = team && (locked ? team.locked : team.chip);
    if (drawing === cell.drawing) return;
    cell.drawing = drawing;
    const chip = team && picture(drawing, { class: isLast ? "chip dropped" : "chip" });
    cell.piece.replaceChildren(...(team ? [picture(team.veil), chip] : []));
  }

  showHeat({ heat }, warmth) {
    heat.hidden = !warmth;
    if (!warmth) return;
    heat.style.setProperty("--share", warmth.share);
    heat.replaceChildren(warmth.rank <= 3 ? html("b", {}, warmth.rank) : "");
  }

  band({ team, cells }) {
    const ends = [cells[0], cells.at(-1)].map((name) => this.cells.get(name));
    const d = `M${ends.map(({ row, column }) => `${column + 0.5} ${row + 0.5}`).join(" ")}`;
    const { colour } = this.kit.teams[team];
    return [svg("path", { d, class: "rim" }), svg("path", { d, stroke: colour })];
  }

  firstLit() {
    return this.grid.querySelector(".lit");
  }

  walk(event) {
    if (!(event.key in ARROWS) || event.altKey) return;
    event.preventDefault();
    const [down, right] = ARROWS[event.key];
    const cells = [...this.cells.values()];
    const { row, column } = cells.find(({ element }) => element === event.target);
    cells.find((cell) => cell.row === row + down && cell.column === column + right)?.element.focus();
  }
}
