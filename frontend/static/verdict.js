// Takes a decision off the screen once the wrist that it was about has gone.

// One frame may miss a wrist that is there, or see one that is not.
const FRAMES_TO_BE_SURE = 2;
let isPresent;
let framesOtherwise = 0;

export function clearVerdict() {
  const cleared = document.querySelector("#outcome [data-when-cleared]");
  if (cleared) document.querySelector("#outcome").replaceChildren(cleared.content);
}

// An arrival clears it too, since a wrist may have left before its decision came.
export function notePresence(hasWrist) {
  isPresent ??= hasWrist;
  framesOtherwise = hasWrist === isPresent ? 0 : framesOtherwise + 1;
  if (framesOtherwise < FRAMES_TO_BE_SURE) return;
  isPresent = hasWrist;
  clearVerdict();
}

export function notePreviewLost() {
  if (isPresent) clearVerdict();
  isPresent &&= false;
}
