// Naming a card with one tap: all of a variant's cards, by suit and rank or by name.

import { button, html, picture } from "./dom.js";
import { cardPicture } from "./layout.js";

const SUITS = { S: "♠", H: "♥", D: "♦", C: "♣" };
const PLAYING_CARD = /^[2-9TQKA][SHDC]$/;

// `left(card)` is how many more can be picked. Without `specials`, only the board's cards show.
export function picker(kit, onPick, { specials = true, left = () => 1 } = {}) {
  const pick = (card, kind, ...face) =>
    button(null, () => onPick(card),
      { class: `pick ${kind}`, "data-card": card, "aria-label": kit.cards.get(card).title, "aria-disabled": !left(card) && "true" },
      face);
  const ordinary = (card) => PLAYING_CARD.test(card)
    ? pick(card, `suit-${card[1]}`, card[0].replace("T", "10"), `${SUITS[card[1]]}\ufe0e`)
    : pick(card, "named", picture(kit.cells.find((cell) => cell.card === card).tile));
  const special = (card) => pick(card, "special", cardPicture(kit, card), kit.cards.get(card).title);
  return html("div", { class: "picker", role: "group", "aria-label": "Cards" },
    kit.suits.map((cards) => html("div", { class: "suit" }, cards.map(ordinary))),
    specials && html("div", { class: "row" }, [kit.wild, kit.remove].map(special)));
}

export function sortedCards(kit, cards) {
  const order = [...kit.suits.flat(), kit.wild, kit.remove];
  return [...cards].sort((one, other) => order.indexOf(one) - order.indexOf(other));
}
