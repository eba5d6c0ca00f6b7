// Shows an unattended station's results, and guidance while a program waits for a capture.
// See webapp/sockets/kiosk.py.

const screen = document.querySelector("[data-kiosk]");

const HEARTBEAT_MS = 2000;
const RESULT_MS = 3000;
const WORDS = {
  ready: [`Hold up your ${screen.dataset.part}`, "Bare, flat to the camera, and still."],
  guiding: [`Hold up your ${screen.dataset.part}`, ""],
  working: ["Hold still", ""],
  match: ["Welcome", ""],
  no_match: ["Not recognised", "Try again, or ask a member of staff."],
  denied: ["No entry", "Please ask a member of staff."],
  retry: ["Try again", ""],
  offline: ["Out of service", "Please ask a member of staff."],
};

let socket;
let standby = "offline";
let result = null;

function show(state, advice) {
  screen.className = `kiosk ${state}`;
  screen.querySelector("h1").textContent = WORDS[state][0];
  screen.querySelector("p").textContent = advice || WORDS[state][1];
}

function receive({ state, advice }) {
  if (state === "ready" || state === "offline") {
    standby = state;
    if (!result) show(state);
    return;
  }
  show(state, advice);
  clearTimeout(result);
  result = setTimeout(() => {
    result = null;
    show(standby);
  }, RESULT_MS);
}

function connect() {
  socket = new WebSocket(location.origin.replace("http", "ws") + screen.dataset.kiosk);
  socket.onmessage = ({ data }) => receive(JSON.parse(data));
  socket.onclose = () => {
    receive({ state: "offline" });
    setTimeout(connect, HEARTBEAT_MS);
  };
}

connect();
setInterval(() => socket.readyState === WebSocket.OPEN && socket.send("{}"), HEARTBEAT_MS);
