// Keeps a page up to date, steps through games and copies text. Every page works without it.

const REFRESH_MS = 2000;

/**
 * Makes `old` equal to `fresh` in place, so that focus, scrolling and open folds stay.
 * @param {ChildNode} old
 * @param {ChildNode} fresh
 */
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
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
  const answer = await fetch(address, { signal: AbortSignal.timeout(15000) }).catch(() => null);
  const text = answer?.ok ? await answer.text().catch(() => "") : "";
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
  });
}

document.addEventListener("click", (event) => {
  if (!(event.target instanceof Element) || event.ctrlKey || event.metaKey) return;
  const link = event.target.closest("a[data-step]");
  if (link) {
    event.preventDefault();
    step(link);
  }
  const lines = event.target.closest("[data-copy]")?.previousElementSibling;
  if (lines) {
    // Plain HTTP has no clipboard, and then the selection is left for the user to copy.
    getSelection()?.selectAllChildren(lines);
    navigator.clipboard?.writeText(lines.textContent ?? "").catch(() => {});
  }
});

document.addEventListener("keydown", (event) => {
  const isBusy = event.target instanceof Element && event.target.matches("input, pre");
  if (isBusy || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const link = document.querySelector(`a[aria-keyshortcuts="${CSS.escape(event.key ?? "")}"]`);
  if (link) {
    event.preventDefault();
    step(link);
  }
});

setTimeout(refresh, REFRESH_MS);
