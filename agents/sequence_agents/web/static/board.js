// The board: a grid of buttons that the arrow keys move over.

import { html, picture, svg } from "./dom.js";

const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

export class Board {
  // Without `onCell` the board is only to look at.
  constructor(kit, onCell) {
    this.kit = kit;
    this.cells = new Map(kit.cells.map((cell, index) => [cell.name, this.makeCell(cell, index, onCell)]));
    this.bands = svg("svg", { class: "bands", viewBox: `0 0 ${kit.columns} ${kit.rows}` });
    const names = kit.cells.map(({ name }) => name);
    const labels = (kind, texts) =>
      html("div", { class: kind, "aria-hidden": "true" }, texts.map((text) => html("span", {}, text)));
    this.grid = html("div",
      { class: "grid", role: "group", "aria-label": "Board", onkeydown: (event) => this.walk(event) },
      [...this.cells.values()].map(({ element }) => element), this.bands);
    this.element = html("section", { class: "board", "--rows": kit.rows, "--columns": kit.columns },
      html("div", { class: "frame" },
        labels("letters", names.slice(0, kit.columns).map((name) => name[0])),
        labels("numbers", names.filter((name) => name[0] === "a").map((name) => name.slice(1))),
        this.grid));
  }

  makeCell({ name, title, tile }, index, onCell) {
    const [piece, heat] = [html("span", { class: "piece" }), html("span", { class: "heat" })];
    const role = onCell ? { type: "button", onclick: (event) => onCell(name, event) } : { role: "img" };
    const element = html(onCell ? "button" : "div",
      { id: `cell-${name}`, class: "cell", ...role }, picture(tile), piece, heat);
    const { columns } = this.kit;
    return { element, piece, heat, title, row: Math.floor(index / columns), column: index % columns };
  }

  // `lit` is a Set of cells, or null while no card is chosen. `heat` maps cells to { share, rank }.
  show(position, lit = null, heat = new Map()) {
    const locked = new Set(position.sequences.flatMap(({ cells }) => cells));
    const entry = position.last?.cell ?? "a1";
    this.grid.classList.toggle("choosing", Boolean(lit?.size));
    for (const [name, cell] of this.cells) {
      const team = this.kit.teams[position.chips[name]];
      const isLast = position.last?.cell === name;
      this.showChip(cell, team, locked.has(name), isLast);
      this.showHeat(cell, heat.get(name));
      const { classList } = cell.element;
      const isLit = classList.toggle("lit", Boolean(lit?.has(name)));
      classList.toggle("last", isLast);
      classList.toggle("removed", isLast && position.last.removed);
      if (cell.element.type) cell.element.tabIndex = isLit || (!lit?.size && name === entry) ? 0 : -1;
      const chip = team && `${locked.has(name) ? "locked " : ""}${team.name} chip`;
      const rank = heat.has(name) && `the coach's choice ${heat.get(name).rank}`;
      const facts = [name, cell.title, chip, isLast && "last move", isLit && "playable", rank];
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
