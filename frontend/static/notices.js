// Says why a request failed, at the top of the page.

const SESSION_ENDED = "Your session has ended, or your role does not allow this. Reload the page.";
const BY_STATUS = {
  0: "The server does not answer, so this page may be out of date. Check the network, and reload if this lasts.",
  400: "The server could not use what this page sent. Reload the page, and try again.",
  403: SESSION_ENDED,
  404: "What this page is about has been erased or removed.",
  413: "That is too large for the server to take.",
};

export function explain(status, body) {
  try {
    return JSON.parse(body).detail ?? explain(status);
  } catch {
    return BY_STATUS[status] ?? `The server answered with error ${status}, so this page may be out of date.`;
  }
}

// A page's own polling has a notice apart, so that it does not clear that of a failed click.
export function notify(kind, text) {
  const notice = document.querySelector(`[data-notice=${kind}]`);
  if (!notice || notice.textContent === text) return;
  Object.assign(notice, { textContent: text, hidden: !text });
  if (text && kind === "action") notice.scrollIntoView({ block: "nearest" });
}

// The server would hang up in the middle of so large a request, before its answer is read.
export function isTooLarge(files) {
  const most = Number(document.body.dataset.mostBytes);
  const isOver = files.reduce((bytes, file) => bytes + file.size, 0) > most;
  if (isOver) notify("action", `Nothing was sent, because that is over the limit of ${most >> 20} MB.`);
  return isOver;
}
