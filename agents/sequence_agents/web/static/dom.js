// Building elements. Strings always become text nodes, so no name is ever read as markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(2).filter((child) => child || child === 0);

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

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
  bulb: "M9 17C9 14 6 13 6 9a6 6 0 0 1 12 0C18 13 15 14 15 17ZM10 21H14",
};

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: ICONS[name] }));

export const button = (id, onclick, attributes, ...children) =>
  html("button", { id, type: "button", onclick, ...attributes }, ...children);

export function select(id, choices, chosen, onChoose) {
  const options = choices.map(([value, text]) =>
    html("option", { value, selected: value === chosen }, text));
  const onchange = (event) => onChoose(choices[event.target.selectedIndex][0]);
  return html("select", { id, onchange }, options);
}

export const field = (text, control) => html("label", { class: "field" }, html("span", {}, text), control);

// Replace an element's children, and keep the focus on the control with the same id.
export function redraw(parent, ...children) {
  const focused = parent.contains(document.activeElement) ? document.activeElement.id : "";
  parent.replaceChildren(...present(children));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

const MESSAGE_MS = 6000;
let messageTimer;

export function tell(text) {
  const box = document.getElementById("message");
  box.textContent = text;
  clearTimeout(messageTimer);
  messageTimer = setTimeout(() => box.replaceChildren(), MESSAGE_MS);
}

export function announce(text) {
  const announcer = document.getElementById("announcer");
  if (announcer.textContent !== text) announcer.textContent = text;
}

export const percent = (share) => `${Math.round(100 * share)}%`;

// Whether a key press is free to be a shortcut.
export const isShortcut = (event) =>
  !(event.ctrlKey || event.metaKey || event.altKey || event.target.closest("select, input, dialog"));
