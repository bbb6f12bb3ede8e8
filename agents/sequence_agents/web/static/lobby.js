// Setting a game up, opening a record, and the games that are open.

import { get, post, remembered, remove, upload } from "./api.js";
import { button, field, html, icon, picture, redraw, select, tell } from "./dom.js";

const PERSON = "person";

export class Lobby {
  constructor(signal) {
    this.signal = signal;
    this.choice = remembered("lobby", { seats: [] });
    this.form = html("section", { class: "panel set-up" });
    this.rooms = html("section", { class: "panel rooms" });
  }

  async open() {
    this.menu = await get("lobby");
    if (this.signal.aborted) return;
    redraw(document.querySelector("main"), html("div", { class: "lobby" }, this.form, this.rooms));
    this.drawRooms();
    if (this.variant && this.setUps.length) await this.change({});
    else await this.chooseVariant(this.menu.default);
  }

  get variant() {
    return this.menu.variants.find(({ name }) => name === this.choice.variant);
  }

  get setUps() {
    return this.variant.setUps.filter(({ players }) => players === this.choice.players);
  }

  chooseVariant(variant) {
    const { setUps, manualDraw } = this.menu.variants.find(({ name }) => name === variant);
    return this.change({ variant, manualDraw, ...setUps[0] });
  }

  async change(changes) {
    const { choice } = this;
    Object.assign(choice, changes);
    if (!this.setUps.some(({ teams }) => teams === choice.teams)) choice.teams = this.setUps[0].teams;
    const asked = (this.asked = post("offers", choice));
    this.offers = null;
    this.drawForm();
    try {
      const offers = await asked;
      if (asked !== this.asked) return;
      this.offers = offers;
      this.drawForm();
    } catch (error) {
      tell(error.message);
    }
  }

  // Each seat as it was chosen, where that bot can play these rules.
  get seats() {
    const { bots } = this.offers;
    const usual = this.menu.ownBots.find((bot) => bots.includes(bot)) ?? bots[0];
    return Array.from({ length: this.choice.players }, (_, seat) => {
      const chosen = this.choice.seats[seat] ?? (seat === 0 ? PERSON : usual);
      return chosen === PERSON || bots.includes(chosen) ? chosen : usual;
    });
  }

  drawForm() {
    const { choice } = this;
    const counts = (name, setUps) => {
      const numbers = [...new Set(setUps.map((setUp) => setUp[name]))].sort((a, b) => a - b);
      const choices = numbers.map((number) => [number, number]);
      return select(name, choices, choice[name], (number) => this.change({ [name]: number }));
    };
    const drawing = [[false, "automatic"], [true, "by hand"]];
    redraw(
      this.form,
      html("h1", {}, "New game"),
      html("div", { class: "variants", role: "group", "aria-label": "Variant" },
        this.menu.variants.map((variant, index) => this.variantButton(variant, index))),
      html("div", { class: "row" },
        field("Players", counts("players", this.variant.setUps)),
        field("Teams", counts("teams", this.setUps)),
        field("Drawing cards",
          select("drawing", drawing, choice.manualDraw, (manualDraw) => this.change({ manualDraw })))),
      choice.manualDraw && html("p", { class: "note" },
        "You draw your own card after each play. Put it off twice, and it is lost."),
      html("div", { class: "seats" }, this.offers
        ? this.seats.map((who, seat) => this.seatField(who, seat))
        : html("p", { class: "note busy" }, "Finding the bots that play this game")),
      button("deal", () => this.deal(), { class: "primary big", disabled: !this.offers },
        icon("play"), "Cut for deal"),
    );
  }

  variantButton({ name, about, cards }, index) {
    const attributes = { class: "variant", "aria-pressed": String(name === this.choice.variant) };
    return button(`variant-${index}`, () => this.chooseVariant(name), attributes,
      html("span", { class: "fan" }, cards.map((card) => picture(card))),
      html("strong", {}, name),
      html("small", {}, about));
  }

  seatField(who, seat) {
    const team = this.offers.teams[seat % this.choice.teams];
    const choices = [[PERSON, "a person"], ...this.offers.bots.map((bot) => [bot, bot])];
    const choose = (chosen) => {
      this.choice.seats = Object.assign([...this.choice.seats], { [seat]: chosen });
    };
    return html("div", { class: "seat" },
      picture(team.chip),
      field(`Player ${seat + 1}, ${team.name}`, select(`seat-${seat}`, choices, who, choose)));
  }

  deal() {
    return this.enter(() => post("games", { ...this.choice, seats: this.seats }));
  }

  async enter(create) {
    if (this.entering) return;
    this.entering = true;
    try {
      location.hash = `game=${(await create()).key}`;
    } catch (error) {
      tell(error.message);
      this.entering = false;
    }
  }

  async openRecord(input) {
    const [file] = input.files;
    const megabytes = this.menu.maxUpload / 2 ** 20;
    if (file?.size > this.menu.maxUpload) {
      tell(`That file is over ${megabytes} MB. Open it with: sequence play --open FILE`);
    } else if (file) {
      await this.enter(() => upload(file));
    }
    input.value = "";
  }

  async close({ key, inPlay }) {
    if (inPlay && !confirm("Close this unfinished game for good?")) return;
    try {
      await remove(`games/${key}`);
      this.menu = await get("lobby");
      this.drawRooms();
    } catch (error) {
      tell(error.message);
    }
  }

  drawRooms() {
    const { rooms } = this.menu;
    const onchange = (event) => this.openRecord(event.target);
    const row = (room) =>
      html("li", {},
        html("a", { href: `#game=${room.key}` }, room.title),
        html("small", {}, room.state),
        button(null, () => this.close(room), { class: "quiet", "aria-label": `Close ${room.title}` },
          "Close"));
    redraw(
      this.rooms,
      html("h2", {}, "Replays"),
      field("Open a saved game, or an arena's games",
        html("input", { id: "record", type: "file", accept: ".json,.jsonl", onchange })),
      rooms.length > 0 && [html("h2", {}, "Open games"), html("ul", {}, rooms.map(row))],
    );
  }
}
