// Draws the server's guidance over the preview, and captures when it says that the frame is ready.

export function drawGuidance(panel, guidance) {
  const { naturalWidth: width, naturalHeight: height } = panel.querySelector("[data-picture]");
  const drawing = panel.querySelector("[data-drawing]");
  // The picture has no size while its next frame loads.
  if (width) drawing.setAttribute("viewBox", `0 0 ${width} ${height}`);
  const box = drawing.viewBox.baseVal;
  drawing.classList.toggle("ready", guidance.is_ready);
  const points = guidance.outline.map(([x, y]) => `${x * box.width},${y * box.height}`);
  drawing.querySelector("polygon").setAttribute("points", points.join(" "));
  drawing.querySelector("image").setAttribute("href", guidance.veins && `data:image/png;base64,${guidance.veins}`);
  const tone = guidance.is_ready ? "success" : guidance.is_good ? "" : "warning";
  advise(panel, guidance.advice, tone);
}

export function clearGuidance(panel) {
  advise(panel, "", "");
}

function advise(panel, text, tone) {
  const advice = panel.querySelector("[data-advice]");
  // Setting the same text again would make a screen reader repeat it.
  if (advice.textContent !== text) advice.textContent = text;
  advice.className = `notice ${tone}`;
}

export function captureByItself(checkbox, button) {
  let isArmed = true;
  let isChosen = false;
  let emptyFrames = 0;
  // Enrolling wants a new pose for each sample. A decision wants a new wrist.
  const isSeries = () => checkbox.dataset.automatic === "series" && !document.querySelector("#outcome .notice");
  button.form.addEventListener("htmx:beforeRequest", () => (isArmed = false));
  checkbox.onchange = () => sessionStorage.setItem("automatic", checkbox.checked);
  return {
    chooseDefault(isOn) {
      if (!isChosen) checkbox.checked = (sessionStorage.getItem("automatic") ?? `${isOn}`) === "true";
      isChosen = true;
    },
    rearm: () => (isArmed = true),
    consider(guidance) {
      // A wrist that moves while the last capture is still being answered counts too.
      emptyFrames = guidance.has_wrist ? 0 : emptyFrames + 1;
      if (emptyFrames > 1 || (isSeries() && !guidance.is_ready)) isArmed = true;
      if (button.disabled || document.querySelector("#outcome [data-complete]")) return;
      if (checkbox.checked && isArmed && guidance.is_ready) button.click();
    },
  };
}
