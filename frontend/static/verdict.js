// Takes a decision off the screen once the wrist that it was about has gone.

// One frame may miss a wrist that is there, or see one that is not.
const FRAMES_TO_BE_SURE = 2;
const verdict = () => document.querySelector("#outcome [data-when-cleared]");
let isPresent;
let framesOtherwise = 0;
// Whether the wrist of the latest capture has gone. Until then, an arrival is that wrist's own.
let hasGone = true;
let verdictBeforeCapture = null;

export function clearVerdict() {
  if (verdict()) document.querySelector("#outcome").replaceChildren(verdict().content);
}

export function noteCapture() {
  hasGone = false;
  verdictBeforeCapture = verdict();
}

// The next arrival clears it too, since a wrist may have left before its decision came.
export function notePresence(hasWrist) {
  isPresent ??= hasWrist;
  if (!hasWrist && verdict() && verdict() !== verdictBeforeCapture) hasGone = true;
  framesOtherwise = hasWrist === isPresent ? 0 : framesOtherwise + 1;
  if (framesOtherwise < FRAMES_TO_BE_SURE) return;
  isPresent = hasWrist;
  framesOtherwise = 0;
  hasGone ||= !hasWrist;
  if (hasGone) clearVerdict();
}

export function notePreviewLost() {
  if (isPresent) clearVerdict();
  isPresent &&= false;
  hasGone = true;
}
