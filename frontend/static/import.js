// Sends the chosen file for each preview, and again to import it.

import { isTooLarge } from "./notices.js";

const form = document.querySelector("[data-import]");
const chooser = form.querySelector("[type=file]");
let file;

function preview() {
  // What was agreed to belongs to the last preview.
  for (const control of form.querySelectorAll("#preview :is([required], button)")) control.disabled = true;
  if (file) htmx.trigger(form, "preview");
}

form.addEventListener("change", async ({ target }) => {
  if (target === chooser && chooser.files.length) {
    const [chosen] = chooser.files;
    if (isTooLarge([chosen])) return;
    // A copy, since the browser will not send a file that has been saved again meanwhile.
    file = new File([await chosen.arrayBuffer()], chosen.name);
    // Otherwise Chromium would ignore the same file, once it has been corrected.
    chooser.value = "";
    form.querySelector("#preview").replaceChildren(`Reading ${file.name}…`);
  }
  if (!target.required) preview();
});
form.addEventListener("htmx:configRequest", ({ detail }) => (detail.parameters.file = file));
