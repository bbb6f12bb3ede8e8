// No control acts just as it appears under the finger, or on the second half of a double tap.

import { tell } from "./dom.js";

const TOO_SOON_MS = 300; // to have seen a new control and aimed at it
const SECOND_TAP = { milliseconds: 900, pixels: 32 };

let last; // the latest tap that counted

// A control with `data-repeats` may be tapped again at once, if it is the same one.
function isSlip(control, x, y) {
  const [now, madeAt] = [Date.now(), control.madeAt ?? 0];
  if (now - madeAt < TOO_SOON_MS) return true;
  if (!last || (control === last.control && "repeats" in control.dataset)) return false;
  const { left, right, top, bottom } = control.getBoundingClientRect();
  const isUnderFinger = left <= last.x && last.x <= right && top <= last.y && last.y <= bottom;
  const isNear = madeAt >= last.time && Math.hypot(x - last.x, y - last.y) < SECOND_TAP.pixels;
  return (isUnderFinger || isNear) && now - Math.max(last.time, madeAt) < SECOND_TAP.milliseconds;
}

addEventListener("click", (event) => {
  const { clientX: x, clientY: y, detail: isByPointer } = event;
  const control = isByPointer && event.target.closest("button, a");
  if (control && isSlip(control, x, y)) {
    event.preventDefault();
    event.stopPropagation();
    if (!document.getElementById("message").textContent) tell("That tap came too soon, and changed nothing.");
    return;
  }
  tell("");
  if (control) last = { control, x, y, time: Date.now() };
}, true);

addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault(); // it would press whichever button comes next
  else if (event.key !== "Tab") tell("");
}, true);
