// <carpus-preview> shows a station's live picture in another application's page: see docs/embedding.md.
// The messages are described in webapp/sockets/embedded.py.

const WATCH_EVERY_MS = 2000;
const RECONNECT_AFTER_MS = 3000;
const SOCKET = new URL("/ws/v1/embedded-preview/", import.meta.url).href.replace("http", "ws");
const WORDS = {
  connecting: "Connecting…",
  live: "",
  resting: "The scanner is resting. Come close, or tap to go on.",
  in_use: "Someone else is using this scanner.",
  unattended: "The picture appears when a capture starts.",
  offline: "The scanner is offline.",
  fault: "The scanner's camera does not work.",
  expired: "The preview has ended.",
  disconnected: "Trying to reach the scanner…",
};

// An adopted sheet and a canvas need nothing from the page's content security policy.
const sheet = new CSSStyleSheet();
sheet.replaceSync(`
  :host { display: block; position: relative; overflow: hidden; aspect-ratio: 4 / 3; border-radius: 0.5rem; background: #10161c; color: #fff; }
  :host([hidden]) { display: none; }
  canvas { position: absolute; width: 100%; height: 100%; object-fit: contain; }
  p { position: absolute; inset: auto 0 0; margin: 0; padding: 0.75em; text-align: center; background: #10161c; }
  p:empty { padding: 0; }
`);

class CarpusPreview extends HTMLElement {
  static observedAttributes = ["token", "token-url"];
  #picture = document.createElement("canvas");
  #advice = document.createElement("p");
  #guidance = null;
  #socket = null;
  #retry = 0;
  // Ends the listeners of one connection, so that a late event cannot act on the next.
  #connection = null;

  constructor() {
    super();
    this.#picture.role = "img";
    this.#picture.ariaLabel = "Live near-infrared preview";
    this.#advice.role = "status";
    this.#advice.part = "advice";
    const root = this.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [sheet];
    root.append(this.#picture, this.#advice);
    this.addEventListener("pointerdown", () => this.#send("wake"));
  }

  connectedCallback() {
    document.addEventListener("visibilitychange", this.#restart);
    this.#restart();
  }

  disconnectedCallback() {
    document.removeEventListener("visibilitychange", this.#restart);
    this.#restart();
  }

  attributeChangedCallback() {
    this.#restart();
  }

  #restart = () => {
    this.#stop();
    if (!this.isConnected) return;
    this.#show("connecting");
    // In the next task, so that setting several attributes makes one connection.
    if (!document.hidden) this.#retry = setTimeout(() => this.#connect());
  };

  #stop() {
    clearTimeout(this.#retry);
    this.#connection?.abort();
    this.#socket?.close();
    this.#socket = null;
  }

  async #connect() {
    const { signal } = (this.#connection = new AbortController());
    const token = await this.#token(signal).catch(() => null);
    if (signal.aborted) return;
    if (!token) return this.#lost();
    const socket = (this.#socket = new WebSocket(`${SOCKET}${encodeURIComponent(token)}/`));
    const watching = setInterval(() => this.#send("watch"), WATCH_EVERY_MS);
    signal.addEventListener("abort", () => clearInterval(watching));
    socket.addEventListener("message", ({ data }) => this.#receive(data), { signal });
    socket.addEventListener("close", () => this.#lost(), { signal });
  }

  async #token(signal) {
    if (!this.hasAttribute("token-url")) return this.getAttribute("token");
    const answer = await fetch(this.getAttribute("token-url"), { method: "POST", signal });
    return (await answer.json()).token;
  }

  #lost() {
    this.#stop();
    // Set first, so that a listener which gives a new token replaces it.
    this.#retry = setTimeout(() => this.#connect(), RECONNECT_AFTER_MS);
    this.#show("disconnected");
  }

  #send(type) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify({ type }));
  }

  #receive(data) {
    if (data instanceof Blob) return this.#draw(data).finally(() => this.#send("next"));
    const { state, guidance } = JSON.parse(data);
    if (state === "expired" && this.hasAttribute("token-url")) return this.#restart();
    if (state === "expired") this.#stop();
    if (state) this.#show(state);
    if (guidance && this.#isLive) {
      this.#guidance = guidance;
      this.#say(guidance.advice);
    }
  }

  get #isLive() {
    return this.getAttribute("state") === "live";
  }

  async #draw(jpeg) {
    const frame = await createImageBitmap(jpeg).catch(() => null);
    if (frame && this.#isLive) {
      const { width, height } = frame;
      const context = Object.assign(this.#picture, { width, height }).getContext("2d");
      context.drawImage(frame, 0, 0);
      for (const [x, y] of this.#guidance?.outline ?? []) context.lineTo(x * width, y * height);
      context.closePath();
      context.lineWidth = width / 160;
      context.strokeStyle = this.#guidance?.is_good ? "#3ddc84" : "#ffb020";
      context.stroke();
    }
    frame?.close();
  }

  #show(state) {
    if (state === this.getAttribute("state")) return;
    this.setAttribute("state", state);
    this.#guidance = null;
    // The last wrist must not stay on the screen.
    this.#picture.width = 0;
    this.#say(WORDS[state]);
    this.dispatchEvent(new CustomEvent("statechange", { detail: state }));
  }

  #say(text) {
    // Setting the same text again would make a screen reader repeat it.
    if (this.#advice.textContent !== text) this.#advice.textContent = text;
  }
}

if (!customElements.get("carpus-preview")) customElements.define("carpus-preview", CarpusPreview);
