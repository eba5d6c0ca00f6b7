// Takes a trial's result off the page when other images, or another method, are chosen.

const form = document.querySelector("[data-trial]");
const result = document.querySelector("#trial");
const ready = result.firstElementChild.cloneNode(true);

form.addEventListener("change", () => {
  htmx.trigger(form, "htmx:abort");
  result.replaceChildren(ready.cloneNode(true));
});
