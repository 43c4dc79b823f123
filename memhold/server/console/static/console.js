// Conveniences only: every page works without this file.
"use strict";

const TYPING_PAUSE_MS = 180;

function searchAsYouType(form) {
  const results = document.getElementById(form.dataset.live);
  let timer, running;

  async function refresh(typing) {
    clearTimeout(timer);
    running?.abort();
    const request = (running = new AbortController());
    const fields = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    if (typing && fields.has("q")) fields.set("typing", "1"); // the last word may be unfinished
    const query = fields.toString();
    const url = form.action + (query && `?${query}`);
    results.setAttribute("aria-busy", "true");
    try {
      const response = await fetch(url, { signal: request.signal });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const fresh = page.getElementById(results.id);
      if (!fresh) return location.assign(url); // signed out, or refused: that page says why
      results.replaceChildren(...fresh.childNodes);
      results.querySelectorAll("form.bulk").forEach(countTicks);
      document.getElementById("add").href = page.getElementById("add").getAttribute("href");
      history.replaceState(null, "", url);
    } catch {
      if (request.signal.aborted) return;
      results.replaceChildren(unreachable());
    }
    results.removeAttribute("aria-busy");
    document.getElementById("announcer").textContent = results.querySelector("[data-summary]")?.textContent ?? "";
  }

  form.addEventListener("input", (event) => {
    clearTimeout(timer);
    timer = setTimeout(refresh, event.target.matches("select") ? 0 : TYPING_PAUSE_MS, true);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    refresh(false);
  });
}

function unreachable() {
  const notice = document.createElement("p");
  notice.className = "notice error";
  notice.dataset.summary = "";
  notice.textContent = "The server did not answer. Check your connection, and search again.";
  return notice;
}

// Adds a box that ticks the whole page, and shows how many rows are ticked. Shift ticks a run of rows.
function countTicks(form) {
  const boxes = [...form.elements].filter((control) => control.name.startsWith("pick-"));
  const label = form.querySelector("[data-tick-all]");
  const all = label.querySelector("input");
  const scope = form.elements.scope;
  let last;

  function show() {
    const count = boxes.filter((box) => box.checked).length;
    all.checked = count === boxes.length;
    all.indeterminate = count > 0 && !all.checked;
    scope.options[0].textContent = count ? `The ${count} ticked` : "The ticked ones";
    scope.setCustomValidity(count || scope.value === "all" ? "" : "Tick some rows first.");
  }

  function ticked() {
    scope.value = "ticked";
    show();
  }

  all.addEventListener("change", () => {
    for (const box of boxes) box.checked = all.checked;
    ticked();
  });
  boxes.forEach((box, place) => {
    box.addEventListener("click", (event) => {
      const run = event.shiftKey && last !== undefined ? boxes.slice(Math.min(last, place), Math.max(last, place) + 1) : [];
      for (const other of run) other.checked = box.checked;
      last = place;
      ticked();
    });
  });
  scope.addEventListener("change", show);
  addEventListener("pageshow", show); // going back restores the ticks
  label.hidden = false;
  show();
}

function offerCopy(button) {
  const text = button.previousElementSibling;
  const label = button.firstChild;
  button.hidden = false;
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(text.textContent);
      label.textContent = "Copied";
    } catch {
      label.textContent = "Selected"; // a page served over plain http has no clipboard
    }
    setTimeout(() => (label.textContent = "Copy"), 2000);
  });
}

function guardUnsaved(form) {
  let unsaved = form.dataset.guarded === "unsaved";
  form.addEventListener("input", () => (unsaved = true));
  form.addEventListener("submit", () => (unsaved = false));
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
}

// "/" goes to the search box, and the arrows from there through the results.
function shortcuts(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const box = document.getElementById("q");
  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    if (box) box.select();
    else location.assign("/memories#q");
  }
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const stops = step && box ? [box, ...document.querySelectorAll("#results .entry-title > a")] : [];
  if (stops.includes(event.target)) {
    event.preventDefault();
    stops[stops.indexOf(event.target) + step]?.focus();
  }
}

document.querySelectorAll("form[data-live]").forEach(searchAsYouType);
document.querySelectorAll("form.bulk").forEach(countTicks);
document.querySelectorAll("[data-copy]").forEach(offerCopy);
document.querySelectorAll("form[data-guarded]").forEach(guardUnsaved);
document.addEventListener("keydown", shortcuts);
if (location.hash === "#q") document.getElementById("q")?.focus();
