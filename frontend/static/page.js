// What every page does: ask before a step that cannot be undone, and say when the server is away.

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// A refusal comes with words for the user, which take the place of the answer.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const isPoll = detail.requestConfig.verb === "get" && detail.xhr.status >= 500;
  if (detail.xhr.getResponseHeader("X-Refusal") && !isPoll) {
    detail.shouldSwap = true;
    detail.isError = false;
  }
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  document.querySelector("[data-offline]").hidden = detail.successful === true;
  // The last person's result must not pass for the next one's.
  if (!detail.successful) document.querySelector("#outcome:has(.verdict)")?.replaceChildren();
  // Otherwise the same file could not be chosen twice in a row.
  if (detail.target?.id === "outcome" && detail.elt.matches("[hx-encoding]")) detail.elt.reset();
});
