// Entering a printed board card by card, to be kept as a variant file; and mending one.

import { get, post, remembered, report } from "./api.js";
import { Board } from "./board.js";
import { askWhich, button, html, mount, moveFocus, redraw, tell, tool } from "./dom.js";
import { readKit } from "./layout.js";
import { picker } from "./picker.js";

const NO_CHIPS = { chips: {}, sequences: [] };
const BLANK = {
  title: "not entered",
  tile: '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100"><rect width="100" height="100" rx="12" fill="#4a6685"/></svg>',
};

const lastCellOf = (card, cards) => [...cards].findLast((entry) => entry[1] === card)[0];

export class BoardEntry {
  constructor(variant, signal) {
    Object.assign(this, { variant, signal });
    // `entered` is [cell, card] for each tap, and `cell` the one chosen out of turn.
    this.memory = remembered(`board ${variant}`, { entered: [], cell: null, quarters: 0 }, localStorage);
  }

  async open() {
    const { variants } = await get("lobby");
    const { setUps, entered } = variants.find(({ name }) => name === this.variant) ?? {};
    if (!setUps) return location.replace("#table");
    this.kit = readKit(await post("table/kit", { variant: this.variant, manualDraw: false, ...setUps[0] }));
    this.saved = entered ? this.kit.cells.filter(({ card }) => card).map(({ name, card }) => [name, card]) : [];
    if (this.signal.aborted) return;
    this.spaces = new Set(this.kit.cells.filter(({ card }) => card).map(({ name }) => name));
    this.board = new Board(this.kit, (cell) => this.spaces.has(cell) && this.change({ cell }));
    this.board.turn(this.memory.quarters);
    this.panel = html("section", { class: "panel turn" });
    mount(html("div", { class: "game entry" }, this.panel, this.board.element));
    document.getElementById("subtitle").textContent = entered ? this.variant : `your ${this.variant} board`;
    this.draw();
    moveFocus();
  }

  change(changes) {
    Object.assign(this.memory, changes);
    if ("quarters" in changes) this.board.turn(changes.quarters);
    this.draw();
  }

  // A card that is all used up leaves the cell where it was put last.
  get cards() {
    const cards = new Map(this.saved);
    for (const [cell, card] of this.memory.entered) {
      cards.delete(cell);
      if (!this.left(card, cards)) cards.delete(lastCellOf(card, cards));
      cards.set(cell, card);
    }
    return cards;
  }

  get cell() {
    const { cards } = this;
    return this.memory.cell ?? this.board.order.find((name) => this.spaces.has(name) && !cards.has(name));
  }

  left(card, cards) {
    const printed = this.kit.cells.filter((cell) => cell.card === card).length;
    return printed - [...cards.values()].filter((other) => other === card).length;
  }

  // A card can move here from another cell, so that a slip can be mended wherever it is noticed.
  put(card) {
    const { cell, cards, memory } = this;
    if (cards.get(cell) === card) return this.change({ cell: null });
    const taken = !this.left(card, cards) && lastCellOf(card, cards);
    const { title } = this.kit.cards.get(card);
    if (taken && !memory.cell) return tell(`The ${title} is on ${taken} already. To move it, tap its right cell first.`);
    if (taken) tell(`Moved the ${title} from ${taken}.`);
    this.change({ entered: [...memory.entered, [cell, card]], cell: null });
  }

  async save() {
    const cards = this.kit.cells.map(({ name }) => this.cards.get(name) ?? "**");
    const { path, variant } = await post("table/board", { variant: this.variant, cards });
    remembered("lobby", {}).variant = variant;
    this.leave(`Saved as ${path}. From now on it is offered as ${variant}.`);
  }

  async remove() {
    const text = "Its file is deleted, and a game that you are following on it cannot go on.";
    if (!(await askWhich(`Remove ${this.variant}?`, text, [["delete", "Remove it"]]))) return;
    await post("table/remove_board", { variant: this.variant });
    this.leave(`Removed ${this.variant}.`);
  }

  leave(message) {
    localStorage.removeItem(`board ${this.variant}`);
    location.hash = "table";
    tell(message);
  }

  draw() {
    const { kit, memory, cards, cell } = this;
    for (const name of this.spaces) {
      this.board.print(name, kit.cells.find(({ card }) => card && card === cards.get(name)) ?? BLANK);
    }
    this.board.show(NO_CHIPS, new Set(cell ? [cell] : []));
    const undo = () => this.change({ entered: memory.entered.slice(0, -1), cell: null });
    redraw(this.panel,
      html("div", { class: "row title" },
        html("h1", { id: "heading", tabindex: -1 }, cell ? `${memory.cell || this.saved.length ? "What" : "Row by row: what"} is on ${cell}?` : "Check it, and keep it"),
        tool("turn-board", "turn", "Turn the board", () => this.change({ quarters: memory.quarters + 1 })),
        tool("undo", "undo", "Undo", undo, !memory.entered.length)),
      cell ? picker(kit, (card) => this.put(card), { specials: false, left: (card) => this.left(card, cards) })
        : button("keep", () => this.save().catch(report), { class: "primary big" }, "Keep this board"),
      html("p", { class: "note" }, `${cards.size} of ${this.spaces.size}. Tap a cell to change it.`),
      this.saved.length > 0 && button("remove", () => this.remove().catch(report), { class: "quiet" }, "Remove this board"));
  }
}
