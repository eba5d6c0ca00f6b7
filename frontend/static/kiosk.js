// Shows an unattended station's results, and guidance while a program waits for a capture.
// See webapp/sockets/kiosk.py.

import { pinPad } from "./pin-pad.js";

const screen = document.querySelector("[data-kiosk]");

const HEARTBEAT_MS = 2000;
const RESULT_MS = 3000;
// These stay up for as long as a card or a PIN waits. See webapp/doors/credentials.py.
const PROMPTS = ["wrist_next", "pin_next", "wrong_pin"];
const PROMPT_MS = 15000;
// A socket on a dead network can stay open for minutes, so silence counts as a lost link.
const MOST_UNANSWERED = 2;
// What is shown between results. See webapp/doors/kiosk.py.
const STANDBY = {
  ready: [`Hold up your ${screen.dataset.part}`, "Bare, flat to the camera, and still."],
  ready_for_credential: ["Card or PIN, please", `Then hold up your ${screen.dataset.part}.`],
  desk: ["Hello", `When you are asked to, hold up your ${screen.dataset.part} here.`],
  taken: ["In use by staff", "The door does not open by itself just now. Please ask a member of staff."],
  open: ["Come in", "The door is unlocked."],
  fire: ["Fire alarm", "The door is unlocked. Leave the building."],
  closed: ["No entry", "This door is closed to everyone. Please ask a member of staff."],
  offline: ["Out of service", "Please ask a member of staff."],
};
const WORDS = {
  ...STANDBY,
  guiding: [`Hold up your ${screen.dataset.part}`, ""],
  credential_first: ["Card or PIN first", `This door does not open to a ${screen.dataset.part} alone.`],
  wrist_next: [`Now hold up your ${screen.dataset.part}`, "Bare, flat to the camera, and still."],
  pin_next: ["Now type your PIN", ""],
  wrong_pin: ["Wrong PIN", "Type it again."],
  pin_throttled: ["Too many wrong PINs", "Wait half a minute, and start again."],
  working: ["Hold still", ""],
  match: ["Welcome", ""],
  no_match: ["Not recognised", "Try again, or ask a member of staff."],
  denied: ["No entry", "Please ask a member of staff."],
  retry: ["Try again", ""],
  recognised: ["Recognised", "This station does not open a door."],
  unconfirmed: ["The door did not answer", "Step back and try again, or ask a member of staff."],
};

let socket;
let standby = "offline";
let result = null;
let unanswered = 0;

const showPad = pinPad(screen.querySelector(".pin-pad"), (pin) => {
  if (socket?.readyState === WebSocket.OPEN) socket.send(`PIN ${pin}`);
});

function show(state, advice) {
  showPad(standby === "ready_for_credential" || state === "pin_next" || state === "wrong_pin");
  screen.className = `kiosk ${state}`;
  screen.querySelector("h1").textContent = WORDS[state][0];
  screen.querySelector("p").textContent = advice || WORDS[state][1];
}

function receive({ state, advice }) {
  unanswered = 0;
  if (state in STANDBY) {
    // A prompt must not go on inviting at a door that has stopped.
    if (state !== standby && PROMPTS.includes(screen.classList[1])) result = clearTimeout(result);
    standby = state;
    if (!result) show(state);
    return;
  }
  show(state, advice);
  clearTimeout(result);
  result = setTimeout(() => {
    result = null;
    show(standby);
  }, PROMPTS.includes(state) ? PROMPT_MS : RESULT_MS);
}

function connect() {
  socket = new WebSocket(location.origin.replace("http", "ws") + screen.dataset.kiosk);
  socket.onmessage = ({ data }) => receive(JSON.parse(data));
  socket.onclose = giveUp;
}

function giveUp() {
  if (socket) {
    socket.onmessage = socket.onclose = null;
    socket.close();
  }
  socket = null;
  receive({ state: "offline" });
}

function beat() {
  if (!socket) return connect();
  if (unanswered++ >= MOST_UNANSWERED) return giveUp();
  if (socket.readyState === WebSocket.OPEN) socket.send("{}");
}

connect();
setInterval(beat, HEARTBEAT_MS);
addEventListener("offline", giveUp);
