// Keeps every element with a data-live name up to date, by asking for the page again.

const EVERY_MS = 3000;
const regionsOf = (page) => [...page.querySelectorAll("[data-live]")];
// The CSRF token differs in every answer.
const contentOf = (region) => region.innerHTML.replace(/name="csrfmiddlewaretoken" value="\w+"/g, "");
// The keyboard's focus returns only to a control that still does the very same thing.
const identityOf = (control) => `${control.closest("form")?.getAttribute("action")} ${control.outerHTML}`;
const shown = new Map(regionsOf(document).map((region) => [region.dataset.live, contentOf(region)]));
const poller = document.querySelector("[data-poller]");

function update(page) {
  for (const fresh of regionsOf(page)) {
    const name = fresh.dataset.live;
    if (shown.get(name) === contentOf(fresh)) continue;
    shown.set(name, contentOf(fresh));
    const region = document.querySelector(`[data-live="${name}"]`);
    if (!region) continue;
    const focused = region.contains(document.activeElement) && identityOf(document.activeElement);
    region.replaceChildren(...fresh.childNodes);
    htmx.process(region);
    const controls = focused ? [...region.querySelectorAll("a, button, summary")] : [];
    controls.find((control) => identityOf(control) === focused)?.focus({ preventScroll: true });
  }
}

async function poll() {
  // A page with nothing live in it asks only for the header's count.
  const address = document.querySelector("main [data-live]") ? location.pathname + location.search : poller.dataset.poller;
  if (!document.hidden) await htmx.ajax("get", address, { source: poller, swap: "none" }).catch(() => {});
  setTimeout(poll, EVERY_MS);
}

if (poller) {
  poller.addEventListener("htmx:afterRequest", ({ detail }) => {
    if (detail.successful) update(new DOMParser().parseFromString(detail.xhr.response, "text/html"));
  });
  setTimeout(poll, EVERY_MS);
}
