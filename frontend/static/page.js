// What every page does: ask before a step that cannot be undone, and say why a request failed.

import "./live.js";
import { explain, isTooLarge, notify } from "./notices.js";

const REPEAT_WITHIN_MS = 5000;
const lastSent = new WeakMap();

// The server also takes a signed-in form only once. This covers signing in, and saves it the work.
document.addEventListener("submit", (event) => {
  if (event.defaultPrevented) return;
  const form = event.target;
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  const files = [...new FormData(form).values()].filter((value) => value instanceof File);
  const isRepeat = event.timeStamp - lastSent.get(form) < REPEAT_WITHIN_MS;
  if (isRepeat || isTooLarge(files) || (question && !confirm(question))) event.preventDefault();
  else lastSent.set(form, performance.now());
});

// A page that comes back from the browser's memory is out of date, and its forms are spent.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// A refusal comes with words for the user, which take the place of the answer.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const isPoll = detail.requestConfig.verb === "get" && detail.xhr.status >= 500;
  if (detail.xhr.getResponseHeader("X-Refusal") && !isPoll) {
    detail.shouldSwap = true;
    detail.isError = false;
  }
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const { xhr, successful, requestConfig } = detail;
  const isPoll = requestConfig.verb === "get";
  const isRedirect = xhr.getResponseHeader("HX-Redirect");
  const text = successful || isRedirect ? "" : explain(xhr.status, xhr.response);
  notify(isPoll || !xhr.status ? "poll" : "action", text);
  if (isPoll) return;
  // The last person's result must not pass for the next one's.
  if (!successful) document.querySelector("#outcome:has(.verdict)")?.replaceChildren();
  // On a phone the answer lies below the button that asked for it.
  else if (detail.target.matches("[aria-live]")) detail.target.firstElementChild?.scrollIntoView({ block: "nearest" });
});

// On a phone, a form that was refused may lie far down its page.
const refused = document.querySelector("form :is(.errorlist, .notice.error)");
refused?.scrollIntoView({ block: "center" });
const firstField = document.querySelector("main.narrow .field :is(input, select, textarea)");
const toFill = document.querySelector("input[aria-invalid]") ?? firstField;
if (toFill?.matches("[type=text], [type=password]")) toFill.focus({ preventScroll: Boolean(refused) });

document.querySelector("[data-submit-at-once]")?.requestSubmit();
