// Shows a station's live picture. The messages are described in webapp/sockets/viewer.py.

import { captureByItself, clearGuidance, drawGuidance } from "./guide.js";
import { clearVerdict, noteCapture, notePresence, notePreviewLost } from "./verdict.js";

const WATCH_EVERY_MS = 2000;
const RECONNECT_AFTER_MS = 1500;
// A page that nobody uses lets go of the station, for other operators.
const IDLE_AFTER_MS = 120_000;

const panel = document.querySelector("[data-preview]");
const part = (name) => panel.querySelector(`[data-${name}]`);
const [picture, subjects, captureButton] = ["picture", "subjects", "capture"].map(part);
const automatic = part("automatic") && captureByItself(part("automatic"), captureButton);

let socket = null;
let lastUsed = Date.now();
// The server says when a door goes back to work, so its page need not let go.
let isDoor = false;
let isReady = false;

const isWanted = () => !document.hidden && (isDoor || Date.now() - lastUsed < IDLE_AFTER_MS);

function send(message) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

function show(label, tone, explanation = "") {
  part("state").textContent = label;
  part("state").className = `badge ${tone}`;
  part("cover").textContent = explanation;
  part("cover").hidden = isReady = !explanation;
  part("leds").hidden = !isReady;
  captureButton.disabled = !isReady || captureButton.form.matches(".htmx-request");
  if (isReady) return;
  clearGuidance(panel);
  notePreviewLost();
}

function showDoor({ is_unattended: isWorking, seconds_left: left }) {
  const isTaken = Number.isInteger(left);
  isDoor = Boolean(isWorking) || isTaken;
  part("door").hidden = !isDoor;
  part("hand-back").hidden = !isTaken;
  part("take").textContent = isTaken ? "Keep it longer" : "Take over the door";
  part("time-left").textContent = isTaken
    ? `The door lets nobody in by itself. It goes back to work within ${Math.max(1, Math.ceil(left / 60))} min, or when you leave.`
    : "While you have it, for a few minutes at most, the door lets nobody in by itself.";
  if (isWorking) part("simulator").hidden = true;
}

function showStatus(status) {
  showDoor(status);
  if (status.is_unattended && !status.fault) {
    return show("Unattended", "success", "This door is working by itself. Take it over to see its picture and to capture.");
  }
  if (status.taken) return show("In use", "warning", status.taken);
  if (status.is_unpaired) return show("Not paired", "", "This station has been revoked. An admin can pair it again.");
  if (status.online === false) {
    return show("Offline", "error", "This station is offline. Check its power and its network.");
  }
  if (status.fault) return show("Camera fault", "error", status.fault);
  if (status.is_resting) show("Resting", "", "The LEDs are off. Come close, or tap to go on.");
  else show("Live", "success");
  automatic?.chooseDefault(!status.is_replay);
  const leds = status.leds_on ? "LEDs on" : "LEDs off";
  part("leds").textContent = status.has_own_lamp ? "Own lamp: light check off" : leds;
  part("leds").classList.toggle("warning", status.has_own_lamp);
  part("simulator").hidden = !status.subjects.length;
  if (subjects.length !== status.subjects.length) {
    subjects.replaceChildren(...status.subjects.map((name) => new Option(name, name)));
  }
  if (document.activeElement !== subjects) subjects.value = status.held;
}

function receive({ data }) {
  if (data instanceof Blob) {
    URL.revokeObjectURL(picture.src);
    picture.src = URL.createObjectURL(data);
    return;
  }
  const { status, guidance } = JSON.parse(data);
  if (status) showStatus(status);
  if (guidance && isReady) {
    drawGuidance(panel, guidance);
    notePresence(guidance.has_wrist);
    automatic?.consider(guidance);
  }
}

function connect() {
  if (socket || !isWanted()) return;
  socket = new WebSocket(location.origin.replace("http", "ws") + panel.dataset.preview);
  socket.onmessage = receive;
  socket.onclose = () => {
    socket = null;
    if (!isWanted()) return show("Paused", "", "Paused, to free the station. Tap to go on.");
    show("No connection", "error", "Trying to reach the server. If this lasts, reload the page.");
    setTimeout(connect, RECONNECT_AFTER_MS);
  };
}

function wake() {
  lastUsed = Date.now();
  connect();
  send({ type: "wake" });
}

picture.onload = picture.onerror = () => send({ type: "next" });
part("take").onclick = () => send({ type: "take" });
part("hand-back").onclick = () => send({ type: "hand_back" });
subjects.onchange = () => {
  send({ type: "hold", subject: subjects.value });
  clearVerdict();
  automatic?.rearm();
};
part("stations")?.addEventListener("change", ({ target }) => {
  const address = new URL(location);
  address.searchParams.set("station", target.value);
  location.assign(address);
});
for (const event of ["pointerdown", "keydown"]) panel.addEventListener(event, wake);
document.addEventListener("visibilitychange", () => {
  if (document.hidden) socket?.close();
  else wake();
});
setInterval(() => (isWanted() ? send({ type: "watch" }) : socket?.close()), WATCH_EVERY_MS);

captureButton.form.addEventListener("htmx:beforeRequest", () => {
  lastUsed = Date.now();
  captureButton.disabled = true;
  noteCapture();
});
captureButton.form.addEventListener("htmx:afterRequest", () => {
  captureButton.disabled = !isReady;
  (document.querySelector("#outcome [autofocus]") ?? captureButton).focus();
});

connect();
