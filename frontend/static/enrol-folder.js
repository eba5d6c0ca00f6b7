// Sends a folder's images to the server, one person's side at a time, and lists how each went.

import { explain, isTooLarge } from "./notices.js";

const form = document.querySelector("[data-folders]");
const part = (name) => document.querySelector(`[data-${name}]`);

function foldersIn(files) {
  const folders = new Map();
  for (const file of files) {
    const path = file.webkitRelativePath.split("/");
    const suffix = file.name.slice(file.name.lastIndexOf(".")).toLowerCase();
    if (path.some((name) => name.startsWith(".")) || !form.dataset.suffixes.split(" ").includes(suffix)) continue;
    const folder = path.slice(0, -1).join("/");
    folders.set(folder, [...(folders.get(folder) ?? []), file]);
  }
  return [...folders].sort(([a], [b]) => a.localeCompare(b, undefined, { numeric: true }));
}

async function enrol(folder, files) {
  const body = new FormData();
  body.set("csrfmiddlewaretoken", form.elements.csrfmiddlewaretoken.value);
  body.set("folder", folder);
  files.sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
  for (const file of files.slice(0, Number(form.dataset.most))) body.append("images", file);
  if (isTooLarge(body.getAll("images"))) return [false, explain(413)];
  try {
    const answer = await fetch("", { method: "POST", body });
    if (answer.redirected) return [false, explain(403)];
    if (!answer.ok) return [false, explain(answer.status, await answer.text())];
    const { is_done, detail } = await answer.json();
    return [is_done, detail];
  } catch {
    return [false, "The server did not answer. Reload, and choose the folder again to go on."];
  }
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const folders = foldersIn(form.elements.folder.files);
  const [button, progress, rows] = [form.querySelector("button"), part("progress"), part("rows")];
  let refused = 0;
  rows.replaceChildren();
  part("results").hidden = false;
  part("summary").textContent = "There are no images in this folder.";
  Object.assign(progress, { max: folders.length || 1, value: 0 });
  button.disabled = true;
  for (const [folder, files] of folders) {
    const [isDone, detail] = await enrol(folder, files);
    // What needs attention goes to the top.
    const row = rows.insertRow(isDone ? -1 : refused++);
    row.insertCell().textContent = folder;
    Object.assign(row.insertCell(), { textContent: detail, className: isDone ? "" : "danger" });
    part("summary").textContent = `${++progress.value} of ${folders.length} done, ${refused} refused`;
  }
  button.disabled = false;
};
