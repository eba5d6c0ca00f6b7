// Shows a station's live picture. The messages are described in webapp/stations/viewer_socket.py.

const WATCH_EVERY_MS = 2000;
const RECONNECT_AFTER_MS = 1500;
// The LEDs are on while a page watches, so a page that nobody uses lets go.
const IDLE_AFTER_MS = 120_000;

const panel = document.querySelector("[data-preview]");
const part = (name) => panel.querySelector(`[data-${name}]`);
const [picture, subjects, captureButton] = ["picture", "subjects", "capture"].map(part);

let socket = null;
let lastUsed = Date.now();
let isReady = false;

const isWanted = () => !document.hidden && Date.now() - lastUsed < IDLE_AFTER_MS;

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
}

function showStatus(status) {
  if (!status.online) {
    return show("Offline", "error", "This station is offline. Check its power and its network.");
  }
  if (status.fault) return show("Camera fault", "error", status.fault);
  show("Live", "success");
  part("leds").textContent = status.leds_on ? "LEDs on" : "LEDs off";
  part("simulator").hidden = !status.subjects.length;
  if (subjects.length !== status.subjects.length) {
    subjects.replaceChildren(...status.subjects.map((name) => new Option(name, name)));
  }
  if (document.activeElement !== subjects) subjects.value = status.held;
}

function showFrame(jpeg) {
  URL.revokeObjectURL(picture.src);
  picture.src = URL.createObjectURL(jpeg);
}

function connect() {
  if (socket || !isWanted()) return;
  socket = new WebSocket(location.origin.replace("http", "ws") + panel.dataset.preview);
  socket.onmessage = ({ data }) =>
    data instanceof Blob ? showFrame(data) : showStatus(JSON.parse(data));
  socket.onclose = () => {
    socket = null;
    if (!isWanted()) return show("Paused", "", "Paused to switch the LEDs off. Tap to go on.");
    show("No connection", "error", "Trying to reach the server. If this lasts, reload the page.");
    setTimeout(connect, RECONNECT_AFTER_MS);
  };
}

function wake() {
  lastUsed = Date.now();
  connect();
}

picture.onload = picture.onerror = () => send({ type: "next" });
subjects.onchange = () => send({ type: "hold", subject: subjects.value });
part("stations")?.addEventListener("change", ({ target }) => target.form.submit());
for (const event of ["pointerdown", "keydown"]) document.addEventListener(event, wake);
document.addEventListener("visibilitychange", () => (document.hidden ? socket?.close() : wake()));
setInterval(() => (isWanted() ? send({ type: "watch" }) : socket?.close()), WATCH_EVERY_MS);

captureButton.form.addEventListener("htmx:beforeRequest", () => {
  captureButton.disabled = true;
  part("failure").hidden = true;
});
captureButton.form.addEventListener("htmx:afterRequest", ({ detail }) => {
  captureButton.disabled = !isReady;
  captureButton.focus();
  part("failure").hidden = detail.successful;
  if (!detail.successful) document.querySelector("#outcome:has(.verdict)")?.replaceChildren();
});

connect();
