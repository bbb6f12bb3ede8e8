// Entering a printed board card by card, to be kept as a variant file.

import { get, post, remembered, report } from "./api.js";
import { Board } from "./board.js";
import { button, html, icon, mount, moveFocus, redraw, tell } from "./dom.js";
import { readKit } from "./layout.js";
import { picker } from "./picker.js";

const NO_CHIPS = { chips: {}, sequences: [] };
const BLANK = {
  title: "not entered",
  tile: '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100"><rect width="100" height="100" rx="12" fill="#4a6685"/></svg>',
};

export class BoardEntry {
  constructor(variant, signal) {
    Object.assign(this, { variant, signal });
    // `entered` is [cell, card] in the order of entry, and `cell` the one chosen out of turn.
    this.memory = remembered(`board ${variant}`, { entered: [], cell: null, quarters: 0 }, localStorage);
  }

  async open() {
    const { variants } = await get("lobby");
    const setUp = variants.find(({ name }) => name === this.variant)?.setUps[0];
    this.kit = readKit(await post("table/kit", { variant: this.variant, manualDraw: false, ...setUp }));
    if (this.signal.aborted) return;
    this.spaces = new Set(this.kit.cells.filter(({ card }) => card).map(({ name }) => name));
    this.board = new Board(this.kit, (cell) => this.spaces.has(cell) && this.change({ cell }));
    this.board.turn(this.memory.quarters);
    this.panel = html("section", { class: "panel turn" });
    mount(html("div", { class: "game entry" }, this.panel, this.board.element));
    document.getElementById("subtitle").textContent = `your ${this.variant} board`;
    this.draw();
    moveFocus();
  }

  change(changes) {
    Object.assign(this.memory, changes);
    if ("quarters" in changes) this.board.turn(changes.quarters);
    this.draw();
  }

  get cards() {
    return new Map(this.memory.entered);
  }

  get cell() {
    const { cards } = this;
    return this.memory.cell ?? this.board.order.find((name) => this.spaces.has(name) && !cards.has(name));
  }

  left(card) {
    const printed = this.kit.cells.filter((cell) => cell.card === card).length;
    return printed - this.memory.entered.filter((entry) => entry[1] === card).length;
  }

  // A card that is all used up moves here, so that a slip can be mended wherever it is noticed.
  put(card) {
    const { cell } = this;
    if (!cell) return tell("Every cell has its card. Tap a cell to change it.");
    if (this.cards.get(cell) === card) return this.change({ cell: null });
    const isMending = this.memory.cell !== null;
    const taken = this.left(card) ? null : this.memory.entered.findLast((entry) => entry[1] === card)[0];
    const { title } = this.kit.cards.get(card);
    if (taken && !isMending) return tell(`The ${title} is on ${taken} already. To move it, tap its right cell first.`);
    tell(taken ? `Moved the ${title} from ${taken}.` : "");
    const kept = this.memory.entered.filter(([name]) => name !== cell && name !== taken);
    this.change({ entered: [...kept, [cell, card]], cell: null });
  }

  async save(event) {
    if (event.detail > 1) return;
    const cards = this.kit.cells.map(({ name }) => this.cards.get(name) ?? "**");
    const { path, variant } = await post("table/board", { variant: this.variant, cards });
    localStorage.removeItem(`board ${this.variant}`);
    remembered("lobby", {}).variant = variant;
    location.hash = "table";
    tell(`Saved as ${path}. From now on it is offered as ${variant}.`);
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
        html("h1", { id: "heading", tabindex: -1 }, cell ? `Row by row: what is on ${cell}?` : "Check it, and keep it"),
        button("turn-board", () => this.change({ quarters: memory.quarters + 1 }),
          { "aria-label": "Turn the board", title: "Turn the board" }, icon("turn")),
        button("undo", undo, { "aria-label": "Undo", title: "Undo", disabled: !cards.size }, icon("undo"))),
      cell ? picker(kit, (card) => this.put(card), { specials: false, left: (card) => this.left(card) })
        : button("keep", (event) => this.save(event).catch(report), { class: "primary big" }, "Keep this board"),
      html("p", { class: "note" },
        `${cards.size} of ${this.spaces.size}. Tap a cell to change it.`));
  }
}
