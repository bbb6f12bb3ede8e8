// Setting a game up, here or at a real table; opening a record; and the games that are open.

import { get, keepLooking, post, remembered, remove, report, tellOtherTabs, upload } from "./api.js";
import { askWhich, button, field, html, icon, mount, picture, redraw, select, tell, toggle } from "./dom.js";
import { beginAtTable, tableMemory } from "./real_table.js";
import { PERSON, seatFields } from "./seats.js";

const COLOURS = ["blue", "green", "red", "yellow"];
const RETRY_MS = 1000;

export class Lobby {
  constructor(atTable, signal) {
    Object.assign(this, { atTable, signal });
    // All that was chosen, which is kept even while the variant does not allow it.
    this.wishes = remembered("lobby", { seats: [], colours: [] });
    this.form = html("section", { class: "panel set-up" });
    this.rooms = html("section", { class: "panel rooms", hidden: atTable });
  }

  async open() {
    [this.menu, this.games] = await Promise.all([get("lobby"), get("games")]);
    if (this.signal.aborted) return;
    const tab = (id, href, isHere, text) =>
      html("a", { id, href, class: "button", "aria-current": isHere && "page" }, text);
    const tabs = html("nav", { class: "row tabs" },
      tab("play-here", "#", !this.atTable, "Play here"), tab("real-table", "#table", this.atTable, "At a real table"));
    mount(html("div", { class: "lobby" }, tabs, this.form, this.rooms));
    this.drawRooms();
    this.change({});
    keepLooking(this.signal, () => this.refreshRooms());
  }

  get variant() {
    const named = (wanted) => this.menu.variants.find(({ name }) => name === wanted);
    return named(this.wishes.variant) ?? named(this.menu.default) ?? this.menu.variants[0];
  }

  // The set-ups for the number of players, which is the one wished for if the variant allows it.
  get setUps() {
    const withPlayers = (count) => this.variant.setUps.filter(({ players }) => players === count);
    const wished = withPlayers(this.wishes.players);
    return wished.length ? wished : withPlayers(this.variant.setUps[0].players);
  }

  get choice() {
    const { wishes, variant, setUps } = this;
    return {
      variant: variant.name,
      ...(setUps.find(({ teams }) => teams === wishes.teams) ?? setUps[0]),
      manualDraw: !variant.draft && (wishes.manualDraw ?? variant.manualDraw),
      claims: wishes.claims ?? variant.claims,
    };
  }

  async change(changes) {
    Object.assign(this.wishes, changes);
    const asked = (this.asked = post("offers", this.choice));
    this.offers = null;
    this.drawForm();
    try {
      const offers = await asked;
      if (asked !== this.asked) return;
      this.offers = offers;
      this.drawForm();
    } catch (error) {
      report(error);
      setTimeout(() => asked === this.asked && !this.signal.aborted && this.change({}), RETRY_MS);
    }
  }

  // Each seat as it was chosen, where that bot can play these rules.
  get seats() {
    const { bots } = this.offers;
    const usual = this.menu.ownBots.find((bot) => bots.includes(bot)) ?? bots[0];
    return Array.from({ length: this.choice.players }, (_, seat) => {
      const chosen = this.wishes.seats[seat] ?? (seat === 0 ? PERSON : usual);
      return chosen === PERSON || bots.includes(chosen) ? chosen : usual;
    });
  }

  get palette() {
    return [...new Set([...this.variant.colours, ...COLOURS])];
  }

  // Of each team at a real table, the asker's first.
  get colours() {
    const wished = this.wishes.colours.filter((colour) => this.palette.includes(colour));
    return [...new Set([...wished, ...this.palette])].slice(0, this.choice.teams);
  }

  drawForm() {
    const { choice } = this;
    const rule = (id, name, choices) => select(id, choices, choice[name], (value) => this.change({ [name]: value }));
    const counts = (name, setUps) => {
      const numbers = [...new Set(setUps.map((setUp) => setUp[name]))].sort((a, b) => a - b);
      return rule(name, name, numbers.map((number) => [number, number]));
    };
    redraw(
      this.form,
      html("h1", {}, this.atTable ? "Advice for a game with real cards" : "New game"),
      this.atTable && tableMemory().entries.length > 0 &&
        html("a", { id: "back-to-table", class: "button primary", href: "#advice" },
          icon("play"), `Go on with your game of ${tableMemory().choice.variant}`),
      html("div", { class: "variants", role: "group", "aria-label": "Variant" },
        this.menu.variants.map((variant, index) => this.variantButton(variant, index))),
      html("div", { class: "row" },
        field("Players", counts("players", this.variant.setUps)),
        field("Teams", counts("teams", this.setUps)),
        !this.variant.draft && field("Drawing cards", rule("drawing", "manualDraw", [[false, "automatic"], [true, "by hand"]])),
        !this.atTable &&
          field("Locking a longer run", rule("claims", "claims", [["auto", "automatic"], ["choose", "you choose"]]))),
      choice.manualDraw && html("p", { class: "note" },
        "You draw your own card after each play. Put it off twice, and it is lost."),
      this.atTable ? this.tableFields() : this.gameFields(),
    );
  }

  gameFields() {
    const { offers } = this;
    const choose = (seat, who) => {
      this.wishes.seats = Object.assign([...this.wishes.seats], { [seat]: who });
      this.drawForm();
    };
    return [
      html("div", { class: "seats" }, offers
        ? seatFields(this.seats, offers.teams, offers.about, choose)
        : html("p", { class: "note busy" }, "Finding the bots that play this game")),
      button("deal", () => this.enter(() => post("games", { ...this.choice, seats: this.seats })),
        { class: "primary big", disabled: !offers }, icon("play"), "Cut for deal"),
    ];
  }

  tableFields() {
    const { colours, variant } = this;
    const paint = (team, colour) => {
      const swapped = colours.map((other) => (other === colour ? colours[team] : other));
      this.wishes.colours = Object.assign(swapped, { [team]: colour });
      this.drawForm();
    };
    const boardLink = (text) => html("a", { id: "enter-board", href: `#${new URLSearchParams({ board: variant.name })}` }, text);
    const colourField = (colour, team) =>
      field(team ? `Player ${team + 1}'s chips` : "Your chips",
        select(`colour-${team}`, this.palette.map((name) => [name, name]), colour, (name) => paint(team, name)));
    return [
      html("div", { class: "row" }, colours.map(colourField)),
      this.choice.players > 2 && html("p", { class: "note" }, "Player 2 moves after you, and so on round the table."),
      variant.builtIn && html("p", { class: variant.name === "travel" ? "notice" : "note" },
        variant.name === "travel" ? "Our Travel board has the cards in an order of our own. " : "Is your board another? ",
        boardLink("Enter your printed board"), ", once."),
      variant.entered && html("p", { class: "note" }, "Is a card out of place? ", boardLink("Mend or remove this board"), "."),
      button("begin", () => beginAtTable({ ...this.choice, colours }), { class: "primary big" },
        icon("draw"), "Tap in your hand"),
      this.menu.phoneCode && html("details", {}, html("summary", {}, "Open this on a phone"),
        html("img", { id: "phone-code", src: this.menu.phoneCode, alt: "The link as a QR code" })),
    ];
  }

  variantButton({ name, about, cards }, index) {
    return toggle(`variant-${index}`, name === this.variant.name, () => this.change({ variant: name }),
      { class: "variant" },
      html("span", { class: "fan" }, cards.map((card) => picture(card))),
      html("strong", {}, name),
      html("small", {}, about));
  }

  async enter(create) {
    if (this.entering) return;
    this.entering = true;
    try {
      location.hash = `game=${(await create()).key}`;
    } catch (error) {
      report(error);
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

  async close({ key, title, inPlay }) {
    if (inPlay && !(await askWhich("Close this unfinished game for good?", title, [["close", "Close it"]]))) return;
    await remove(`games/${key}`).catch(report);
    tellOtherTabs();
    this.refreshRooms();
  }

  refreshRooms() {
    get("games").then((games) => this.drawRooms((this.games = games)), report);
  }

  drawRooms() {
    const { rooms, saved } = this.games;
    const onchange = (event) => this.openRecord(event.target);
    const when = (time, style) => new Date(1000 * time).toLocaleString([], { timeStyle: "short", dateStyle: style });
    const openRow = (room) =>
      html("li", { id: `room-${room.key}` },
        html("a", { href: `#game=${room.key}` }, room.title, html("small", {}, `${room.state}, since ${when(room.time)}`)),
        button(null, () => this.close(room), { class: "quiet", "aria-label": `Close ${room.title}` }, "Close"));
    const savedRow = ({ name, time }) =>
      html("li", { id: `saved-${name}` },
        html("span", {}, name, html("small", {}, when(time, "medium"))),
        button(null, () => this.enter(() => post(`saved/${encodeURIComponent(name)}`)),
          { class: "quiet", "aria-label": `Open ${name}` }, "Open"));
    redraw(
      this.rooms,
      rooms.length > 0 && [html("h2", { id: "open-title" }, "Open games"), html("ul", { id: "open" }, rooms.map(openRow))],
      html("h2", {}, "Saved games and replays"),
      saved.length > 0 && html("ul", { id: "saved" }, saved.map(savedRow)),
      field("Open a file: a saved game, or an arena's games",
        html("input", { id: "record", type: "file", accept: ".json,.jsonl", onchange })),
    );
  }
}
