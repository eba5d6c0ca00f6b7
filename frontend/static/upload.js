// Sends the image files that are chosen on a capture page.

import { isTooLarge } from "./notices.js";

const form = document.querySelector("[data-upload]");

form.addEventListener("change", ({ target }) => {
  const images = [...target.files];
  // The same file can then be chosen again. One chosen during a request waits for its turn.
  target.value = "";
  if (!images.length || isTooLarge(images)) return;
  htmx.ajax("post", form.dataset.upload, { source: form, values: { images } }).catch(() => {});
});
