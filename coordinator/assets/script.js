// Keeps a page up to date, steps through games and copies text. Every page works without it.

const REFRESH_MS = 2000;
const SIGN_MS = 3000;

/**
 * Makes `old` equal to `fresh` in place, so that focus, scrolling and open folds stay.
 * @param {ChildNode} old
 * @param {ChildNode} fresh
 */
function patch(old, fresh) {
  // A form's key stays, so that a second click is known for one, and so does a button's "Copied".
  const isKey = old instanceof HTMLInputElement && old.name === "key" && fresh.nodeName === "INPUT";
  const isButton = old instanceof Element && old.matches("[data-copy]") && fresh.nodeName === "BUTTON";
  if (isKey || isButton || old.isEqualNode(fresh)) return;
  const areAlike = old instanceof Element && fresh instanceof Element && old.tagName === fresh.tagName;
  if (!areAlike || old.id !== fresh.id) {
    old.replaceWith(fresh);
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
  freshes.forEach((child, place) => {
    if (olds[place]) patch(olds[place], child);
    else old.append(child);
  });
  for (const child of olds.slice(freshes.length)) child.remove();
}

/**
 * Shows the page at `address` in place of this one, or says that it could not be had.
 * @param {string} address
 */
async function show(address) {
  const wishes = { headers: { accept: "text/html" }, signal: AbortSignal.timeout(15000) };
  const answer = await fetch(address, wishes).catch(() => null);
  // A redirect leads to the log-in.
  const text = answer?.ok && !answer.redirected ? await answer.text().catch(() => "") : "";
  const page = new DOMParser().parseFromString(text, "text/html");
  const [old, fresh] = [document.querySelector("main"), page.querySelector("main")];
  document.getElementById("stale")?.toggleAttribute("hidden", fresh !== null);
  if (!old || !fresh) return;
  document.title = page.title;
  patch(old, fresh);
}

async function refresh() {
  if (!document.querySelector("main[data-live]")) return;
  if (!document.hidden) await show(location.href);
  setTimeout(refresh, REFRESH_MS);
}

let steps = Promise.resolve();

/**
 * Follows a link once the steps before it are shown, so that quick presses all count.
 * @param {Element} link
 */
function step(link) {
  steps = steps.then(async () => {
    const address = link.getAttribute("href") ?? "";
    await show(address);
    history.replaceState(null, "", address);
    document.querySelector(".board")?.scrollIntoView({ block: "nearest" });
  });
}

/**
 * Copies the lines before a button, and says on the button how that went.
 * @param {Element} button
 */
async function copy(button) {
  const lines = button.previousElementSibling;
  if (!lines) return;
  // Plain HTTP has no clipboard, and then the selection is left for the user to copy.
  getSelection()?.selectAllChildren(lines);
  const written = navigator.clipboard?.writeText(lines.textContent ?? "") ?? Promise.reject();
  button.textContent = await written.then(() => "Copied", () => "Selected");
  setTimeout(() => button.replaceChildren("Copy"), SIGN_MS);
}

document.addEventListener("click", (event) => {
  if (!(event.target instanceof Element) || event.ctrlKey || event.metaKey) return;
  const link = event.target.closest("a[data-step]");
  if (link) {
    event.preventDefault();
    step(link);
  }
  const button = event.target.closest("[data-copy]");
  if (button) copy(button);
});

document.addEventListener("keydown", (event) => {
  const isBusy = event.target instanceof Element && event.target.matches("input, select, textarea");
  if (isBusy || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const link = document.querySelector(`a[aria-keyshortcuts="${CSS.escape(event.key ?? "")}"]`);
  if (link) {
    event.preventDefault();
    step(link);
  }
});

setTimeout(refresh, REFRESH_MS);
