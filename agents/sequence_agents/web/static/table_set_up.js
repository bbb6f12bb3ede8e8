// The position to begin from at a real table: the hand, and for a game under way all the rest.

import { button, field, html, icon, select, tell, toggle } from "./dom.js";
import { chipOf, handCard } from "./layout.js";
import { picker, sortedCards } from "./picker.js";

const words = (text) => text.split(" ").filter(Boolean);
const without = (items, item) => items.toSpliced(items.indexOf(item), Number(items.includes(item)));

export const NEW_DEAL = { hand: [], chips: [], locked: [], guess: true, discards: [], toMove: 0, othersHold: [] };

export class TableSetUp {
  constructor(table) {
    this.table = table;
    this.brush = 0; // the team whose chips a tap puts down
  }

  // `edit` gives the changes to the latest set-up that the server accepted.
  change(edit) {
    return this.table.change(({ setUp }) => ({ setUp: { ...setUp, ...edit(setUp) } }));
  }

  get discards() {
    return this.table.state.position.seats.flatMap(({ discards }) => discards);
  }

  tapCell(cell) {
    const { kit, memory } = this.table;
    const { card } = kit.cells.find(({ name }) => name === cell);
    if (!card) return tell("A free space takes no chip.");
    if (memory.tab !== "chips") memory.tab = "chips";
    const { brush } = this;
    this.change((setUp) => {
      const owner = this.table.state.position.chips[cell];
      const cellsOf = (team) => [...without(words(setUp.chips[team] ?? ""), cell), ...(team === brush && owner !== brush ? [cell] : [])];
      return {
        chips: kit.teams.map((_, team) => cellsOf(team).join(" ")),
        locked: setUp.locked.filter((cells) => !words(cells).includes(cell)),
        ...(!setUp.guess && { discards: this.discardsWith(setUp, card, owner) }),
      };
    });
  }

  // Where the piles are listed, a chip brings its own card with it, and takes it away again.
  discardsWith({ discards, hand }, card, owner) {
    if (owner === this.brush) return without(discards, card);
    const seen = [...discards, ...hand].filter((other) => other === card).length;
    return owner === undefined && seen < this.table.kit.cards.get(card).copies ? [...discards, card] : discards;
  }

  panel() {
    const { kit, memory, state } = this.table;
    const { setUp } = memory;
    const tab = (name, text) => toggle(`tab-${name}`, memory.tab === name, () => this.table.draw((memory.tab = name)), { class: "option" }, text);
    const movers = state.position.seats.map(({ name }, seat) => [seat, name]);
    const isFull = setUp.hand.length === kit.handSize;
    const start = () => {
      if (isFull || confirm(`Go on with ${setUp.hand.length} of the usual ${kit.handSize} cards?`)) this.table.follow();
    };
    return [
      html("div", { class: "row tabs" }, tab("hand", "Hand"), tab("chips", "Chips"), tab("discards", "Discards")),
      this[`${memory.tab}Tab`](),
      html("div", { class: "row finish" },
        field("Next to move", select("to-move", movers, setUp.toMove, (toMove) => this.change(() => ({ toMove })))),
        button("follow", start, { class: isFull ? "primary" : "" }, icon("play"), "Start")),
    ];
  }

  get title() {
    const { kit, memory } = this.table;
    const hand = `Your hand: ${memory.setUp.hand.length} of ${kit.handSize}`;
    return { hand, chips: "Tap the chips in", discards: "Cards played so far" }[memory.tab];
  }

  cardsToTakeOut(kind, cards, takeOut) {
    const { kit } = this.table;
    return html("div", { class: kind },
      sortedCards(kit, cards).map((card, slot) => handCard(kit, card, slot, {}, () => takeOut(card))));
  }

  handTab() {
    const { kit, memory } = this.table;
    const { hand } = memory.setUp;
    return [
      this.cardsToTakeOut("hand", hand, (card) => this.change((setUp) => ({ hand: without(setUp.hand, card) }))),
      picker(kit, (card) => this.change((setUp) => ({ hand: [...setUp.hand, card] }))),
    ];
  }

  chipsTab() {
    const { kit, state } = this.table;
    const brush = ({ name }, team) =>
      toggle(`brush-${team}`, team === this.brush, () => this.table.draw((this.brush = team)), { class: "option" },
        chipOf(kit, team), team ? name : "yours");
    return [
      html("div", { class: "row" }, kit.teams.map(brush)),
      state.otherLocks.map((lines, index) => lines.length > 1 && this.lockField(lines, index)),
      html("p", { class: "note" }, "Only for a game under way. A second tap takes a chip off."),
    ];
  }

  lockField(lines, index) {
    const choices = lines.map((cells) => [cells.join(" "), `${cells[0]} to ${cells.at(-1)}`]);
    const lock = (line) => this.change(({ locked }) => {
      const fits = (other) => words(other).filter((cell) => words(line).includes(cell)).length < 2;
      return { locked: [...locked.filter(fits), line] };
    });
    const locked = this.table.state.position.sequences[index].cells.join(" ");
    return field("The sequence in this longer run", select(`locked-${index}`, choices, locked, lock));
  }

  discardsTab() {
    const { kit, memory, state } = this.table;
    const list = (edit) => this.change(() => ({ guess: false, discards: edit(this.discards) }));
    const others = state.position.seats.slice(1);
    const sizes = Array.from({ length: kit.handSize + 1 }, (_, size) => [size, size]);
    const holds = ({ name, held }, other) => field(`${name} holds`, select(`holds-${other + 1}`, sizes, held,
      (size) => this.change(() => ({ othersHold: others.map((seat) => seat.held).with(other, size) }))));
    return [
      html("p", { class: "note" }, memory.setUp.guess
        ? "Guessed from the chips. To be exact, tap out those not in the piles, and add the others."
        : "Tap a card to take it out."),
      this.cardsToTakeOut("pile", this.discards, (card) => list((cards) => without(cards, card))),
      picker(kit, (card) => list((cards) => [...cards, card])),
      html("div", { class: "row" }, others.map(holds)),
    ];
  }
}
