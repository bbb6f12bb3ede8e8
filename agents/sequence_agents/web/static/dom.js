// Building elements. Strings always become text nodes, so no name is ever read as markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

// `madeAt` tells taps.js which controls have only just appeared.
export const html = (tag, attributes = {}, ...children) =>
  fill(Object.assign(document.createElement(tag), { madeAt: Date.now() }), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// As an image, a drawing can run no script.
export const picture = (drawing, attributes = {}) =>
  html("img", {
    src: `data:image/svg+xml,${encodeURIComponent(drawing)}`,
    alt: "",
    draggable: "false",
    ...attributes,
  });

const ICONS = {
  play: "M8 5 19 12 8 19Z",
  pause: "M8 5V19M16 5V19",
  first: "M6 5V19M18 5 10 12 18 19",
  back: "M15 5 8 12 15 19",
  next: "M9 5 16 12 9 19",
  last: "M18 5V19M6 5 14 12 6 19",
  swap: "M4 9H19L15 4M20 15H5L9 20",
  eye: "M2 12Q12-1 22 12 12 25 2 12ZM12 10a2 2 0 1 0 .01 0",
  draw: "M6 3H18V21H6ZM12 9V15M9 12H15",
  undo: "M9 4 4 9 9 14M4 9H14a5.5 5.5 0 0 1 0 11H9",
  turn: "M20 12a8 8 0 1 1-3-6.2M18 2V7H13",
  pencil: "M4 20 5 15 16 4 20 8 9 19ZM13 7 17 11",
  lock: "M5 11H19V21H5ZM8 11V7a4 4 0 0 1 8 0V11",
  bulb: "M9 17C9 14 6 13 6 9a6 6 0 0 1 12 0C18 13 15 14 15 17ZM10 21H14",
};

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: ICONS[name] }));

export const button = (id, onclick, attributes, ...children) =>
  html("button", { id, type: "button", onclick, ...attributes }, ...children);

// A button with only an icon, which may be tapped again and again.
export const tool = (id, symbol, text, onclick, disabled) =>
  button(id, onclick, { "aria-label": text, title: text, disabled, "data-repeats": true }, icon(symbol));

export function select(id, choices, chosen, onChoose) {
  const options = choices.map(([value, text]) =>
    html("option", { value, selected: value === chosen }, text));
  const onchange = (event) => onChoose(choices[event.target.selectedIndex][0]);
  return html("select", { id, onchange }, options);
}

export const field = (text, control) => html("label", { class: "field" }, html("span", {}, text), control);

// Put a new screen up.
export function mount(...children) {
  const focused = document.activeElement.id;
  document.querySelector("main").replaceChildren(...children);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

// Make an element's children like these, which must be new. Those already there are changed in
// place, so that a redraw loses no click, focus, open list or half-typed number.
export function redraw(parent, ...children) {
  const unused = [...parent.childNodes];
  const kind = (node) => `${node.nodeName} ${node.id || node.classList?.[0]}`;
  const wanted = present(children).map((child) => {
    const fresh = child instanceof Node ? child : new Text(child);
    const place = unused.findIndex((old) => kind(old) === kind(fresh));
    return place < 0 ? fresh : update(unused.splice(place, 1)[0], fresh);
  });
  for (const node of unused) node.remove();
  wanted.forEach((node, place) => {
    if (parent.childNodes[place] !== node) parent.insertBefore(node, parent.childNodes[place] ?? null);
  });
}

function update(old, fresh) {
  if (old instanceof Text) return old.data === fresh.data ? old : Object.assign(old, { data: fresh.data });
  const { value, selectedIndex } = fresh;
  const isBeingTyped = old.type === "number" && old.defaultValue === fresh.defaultValue;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const text = fresh.getAttribute(name);
    if (name === "open" || text === old.getAttribute(name)) continue;
    if (name === "style") old.style.cssText = text ?? "";
    else if (text === null) old.removeAttribute(name);
    else old.setAttribute(name, text);
  }
  for (const handler of ["onclick", "onchange", "oninput"]) old[handler] = fresh[handler];
  redraw(old, ...fresh.childNodes);
  if (old instanceof HTMLSelectElement && old.selectedIndex !== selectedIndex) old.selectedIndex = selectedIndex;
  if (old instanceof HTMLInputElement && old.type !== "file" && !isBeingTyped) old.value = value;
  return old;
}

export const toggle = (id, pressed, onclick, attributes, ...children) =>
  button(id, onclick, { "aria-pressed": String(Boolean(pressed)), "data-repeats": true, ...attributes }, ...children);

const question = document.getElementById("question");
export const closeQuestion = () => question.close();

// A question with one or more answers. Resolves to the id of the one pressed, or null.
export function askWhich(title, text, answers) {
  return new Promise((resolve) => {
    const answer = ([id, label]) => button(id, () => { resolve(id); closeQuestion(); }, {}, label);
    question.replaceChildren(html("div", { class: "stack" },
      html("h2", { id: "question-title" }, title), html("p", {}, text), answers.map(answer),
      button("cancel", closeQuestion, { class: "primary", autofocus: true }, "Cancel")));
    question.onclose = () => resolve(null);
    question.showModal();
  });
}

// It stays until the next tap or key.
export function tell(text) {
  document.getElementById("message").textContent = text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());
}

export function announce(text) {
  const announcer = document.getElementById("announcer");
  if (announcer.textContent !== text) announcer.textContent = text;
}

export const percent = (share) => `${(100 * share).toFixed(1).replace(/\.0$/, "")}%`;

export const whose = (name) => (name === "You" ? "Your" : `${name}'s`);

// Whether a key press is free to be a shortcut. A list keeps only its Up and Down keys.
export function isShortcut({ ctrlKey, metaKey, altKey, target }) {
  const isBeingTyped = target.type === "number" && target.value !== target.defaultValue;
  return !(ctrlKey || metaKey || altKey || isBeingTyped || target.closest("dialog"));
}

let byKeyboard = false;
addEventListener("keydown", () => (byKeyboard = true), true);
addEventListener("pointerdown", () => (byKeyboard = false), true);

// When a turn has changed: on to the first of these controls, for those who use the keyboard.
export function moveFocus(...selectors) {
  const candidates = [...(byKeyboard ? selectors : []), "#heading"];
  const target = candidates.map((selector) => document.querySelector(selector)).find(Boolean);
  target?.focus({ preventScroll: !byKeyboard });
}
