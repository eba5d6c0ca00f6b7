// The kiosk's PIN pad. It takes touches and a keyboard, and shows only how many digits it has.

const FORGET_MS = 10000;

export function pinPad(pad, onPin) {
  let digits = "";
  let forgetting;

  function set(text) {
    digits = text.slice(0, Number(pad.dataset.longest));
    pad.querySelector("output").textContent = "•".repeat(digits.length);
    clearTimeout(forgetting);
    if (digits) forgetting = setTimeout(() => set(""), FORGET_MS);
  }

  function press(key) {
    if (/^[0-9]$/.test(key)) set(digits + key);
    else if (key === "Backspace") set(digits.slice(0, -1));
    else if (key === "Escape" || key === "*") set("");
    else if (key === "Enter" || key === "#") {
      if (digits) onPin(digits);
      set("");
    } else return false;
    return true;
  }

  pad.addEventListener("click", ({ target }) => {
    press(target.value);
    // The last digit must not stay marked for the next person to see.
    target.blur();
  });
  addEventListener("keydown", (event) => {
    if (!pad.hidden && !event.repeat && press(event.key)) event.preventDefault();
  });

  return function showPad(isShown) {
    pad.hidden = !isShown;
    if (!isShown) set("");
  };
}
