// Setting a position up at a real table, and correcting it. Each tap is one entry, for Undo to take back.

import { askWhich, button, field, html, select, tell, toggle } from "./dom.js";
import { chipOf, handCard } from "./layout.js";
import { picker, sortedCards } from "./picker.js";

const TABS = { hand: "hand", chip: "chips", locked: "chips", next: "chips", discards: "discards", holds: "discards", draft: "draft", known: "draft" };

// The tab on which an entry is made, or null for one that is made while following the game.
export const tabOf = (entry) => TABS[/^fix (\w+) \S/.exec(entry)?.[1]] ?? null;

export class TableEditor {
  constructor(table) {
    this.table = table;
    this.brush = 0; // the team whose chips a tap puts down
    this.taker = null; // the seat whose known cards are shown in place of the face-up ones
  }

  get position() {
    return this.table.state.position;
  }

  get hand() {
    return this.position.hands[0].cards;
  }

  fix(text, changes) {
    this.table.enter(`fix ${text}`, changes);
  }

  tapCell(cell) {
    const { brush, table } = this;
    const { card, title } = table.kit.cells.find(({ name }) => name === cell);
    if (!card) return tell(`A ${title} takes no chip.`);
    table.enter(() => `fix chip ${cell} ${cell in this.position.chips ? "off" : brush + 1}`, { tab: "chips" });
  }

  get title() {
    const { kit, memory } = this.table;
    return { hand: `Your hand: ${this.hand.length} of ${kit.handSize}`, chips: "The chips", discards: "Cards played", draft: "The draft" }[memory.tab];
  }

  get guesses() {
    const { guessed } = this.table.state;
    return guessed ? `${guessed} of the discards ${guessed > 1 ? "are" : "is"} guessed, until the card turns up.` : "";
  }

  panel() {
    const { kit, memory } = this.table;
    const tab = (name, text) => toggle(`tab-${name}`, memory.tab === name, () => this.table.show(name), { class: "option" }, text);
    return [
      html("div", { class: "row tabs" }, tab("hand", "Hand"), tab("chips", "Chips"), tab("discards", "Discards"), kit.draft > 0 && tab("draft", "Draft")),
      this[`${memory.tab}Tab`](),
      ["hand", "chips"].includes(memory.tab) && !["lock", "over"].includes(this.table.state.stage) &&
        field("Next to move", select("to-move", this.position.seats.map(({ name }, seat) => [seat, name]), this.position.toMove,
          (seat) => this.fix(`next ${seat + 1}`))),
    ];
  }

  doneButton() {
    const { kit, memory, state } = this.table;
    const isShort = this.hand.length < kit.handSize && (state.stage === "play" || !memory.begun) && this.position.deck > 0;
    const finish = async () => {
      const text = `Your hand has ${this.hand.length} of the usual ${kit.handSize} cards.`;
      if (!isShort || await askWhich("Is a card missing?", text, [["go-on", "No, go on"]])) this.table.show(null);
    };
    return button("follow", finish, { class: isShort ? "" : "primary" }, memory.begun ? "Done" : "Start");
  }

  // The real deck runs out before ours, if cards were played that were never entered.
  deckButton() {
    const { kit, state } = this.table;
    const [entry, text] = kit.reshuffle ? ["reshuffled", "The discards were reshuffled"]
      : ["deck empty", state.stage === "drew" ? "No card was left" : "The deck is empty"];
    const say = () => {
      this.fix(entry, !kit.reshuffle && { tab: "discards" });
      if (!kit.reshuffle) tell("Check how many cards the others hold.");
    };
    return (kit.reshuffle || this.position.deck > 0) && button("deck", say, { class: "quiet" }, text);
  }

  // The buttons are new whenever the number of cards changes, so that a second tap takes out no other.
  cardsToTakeOut(kind, place, cards) {
    const { kit } = this.table;
    const card = (name, slot) => handCard(kit, name, `${slot}-of-${cards.length}`, {}, () => this.fix(`${place} - ${name}`));
    return html("div", { class: kind }, sortedCards(kit, cards).map(card));
  }

  handTab() {
    return [this.cardsToTakeOut("hand", "hand", this.hand), picker(this.table.kit, (card) => this.fix(`hand + ${card}`))];
  }

  draftTab() {
    const { taker, table, position } = this;
    const [place, cards] = taker === null ? ["draft", position.draft] : [`known ${taker + 1}`, position.seats[taker].known];
    const places = [[null, "Face up"], ...position.seats.map(({ name }, seat) => [seat, `${name} took`])];
    return [
      html("div", { class: "taken" },
        Object.assign(select("taker", places, taker, (seat) => table.draw((this.taker = seat))), { ariaLabel: "Which cards" }),
        this.cardsToTakeOut("hand", place, cards)),
      picker(table.kit, (card) => this.fix(`${place} + ${card}`)),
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
      html("p", { class: "note" }, "Tap a cell to add a chip, and a chip to take it off."),
    ];
  }

  lockField(lines, index) {
    const ends = (cells) => `${cells[0]} ${cells.at(-1)}`;
    const choices = lines.map((cells) => [ends(cells), ends(cells).replace(" ", " to ")]);
    return field("The sequence in this longer run",
      select(`locked-${index}`, choices, ends(this.position.sequences[index].cells), (line) => this.fix(`locked ${line}`)));
  }

  discardsTab() {
    const { kit } = this.table;
    const { seats } = this.position;
    const sizes = Array.from({ length: kit.handSize + 1 }, (_, size) => [size, size]);
    const holds = ({ name, held }, seat) => seat > 0 &&
      field(`${name} holds`, select(`holds-${seat}`, sizes, held, (size) => this.fix(`holds ${seat + 1} ${size}`)));
    return [
      html("div", { class: "row finish" }, seats.map(holds), this.deckButton()),
      picker(kit, (card) => this.fix(`discards + ${card}`)),
      html("p", { class: "note" }, `Tap a card above to add it, or below to take it out. ${this.guesses}`),
      this.cardsToTakeOut("pile", "discards", seats.flatMap(({ discards }) => discards)),
    ];
  }
}
