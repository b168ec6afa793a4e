// The grid: moving about in it, acting on a cell, and following a run.
import { all, announce, on, one, toast } from "./dom.js";
import { editEntry, editLabel, renewLabel } from "./editor.js";
import { isRepeat, pauseLabelling } from "./repeats.js";
import { send } from "./requests.js";
import { applyLayout, dropDeletedColumns } from "./view.js";

const [{ url }, panel, progress] = [one("#bench").dataset, one("#panel"), one("#progress")];
const CELL = "#grid tbody [data-column]";
const STEPS = {
  ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1],
  PageUp: [-10, 0], PageDown: [10, 0], Home: [0, -Infinity], End: [0, Infinity],
};

let current = null;
let inspected = null;

const placeOf = (cell) => ({ row: cell.parentElement.dataset.row, column: cell.dataset.column });
const cellAt = (place) => place && one(`#grid [data-row="${place.row}"] [data-column="${place.column}"]`);
const pathOf = ({ row, column }, part) => `${url}/columns/${column}/${part}/${row}`;

function markCells() {
  for (const cell of all(`${CELL}:is([tabindex="0"], .inspected)`)) {
    cell.tabIndex = -1;
    cell.classList.remove("inspected");
  }
  (cellAt(current) ?? one(CELL))?.setAttribute("tabindex", "0");
  cellAt(inspected)?.classList.add("inspected");
}

async function inspect(place) {
  inspected = place;
  markCells();
  const path = place.column === "0" ? `${url}/rows/${place.row}` : pathOf(place, "cells");
  const html = await send("GET", path).catch((error) => toast(error.message));
  if (inspected !== place || !html) return;
  if (panel.hidden) {
    panel.hidden = false;
    cellAt(place)?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
  htmx.swap(panel, html, { swapStyle: "innerHTML" });
}

function closePanel() {
  const cell = cellAt(inspected) ?? cellAt(current) ?? one("#show-all");
  const hadFocus = cellAt(inspected) || panel.contains(document.activeElement);
  [inspected, panel.hidden] = [null, true];
  markCells();
  if (hadFocus) cell?.focus();
}

function giveVerdict(button, url) {
  const value = button.ariaPressed === "true" ? null : JSON.parse(button.dataset.verdict);
  return send("PUT", url, { value, judged: button.closest("[data-judged]").dataset.judged });
}

async function label(place, button, event) {
  if (isRepeat(event)) return;
  const save = button.dataset.renews ? renewLabel : giveVerdict;
  await save(button, `/api${pathOf(place, "labels")}`).catch((error) => toast(error.message));
  announce("cells");
}

function act(cell, does) {
  const place = placeOf(cell);
  const refocus = (step = [0, 0]) => cellAt(place) && move(cellAt(place), step);
  if (does === "edit") editEntry(cell, `/api${pathOf(place, "cells")}`, refocus);
  else if (does === "label") editLabel(cell, `/api${pathOf(place, "labels")}`, refocus);
  else inspect(place);
}

function move(cell, [down, right]) {
  const shifted = (items, item, by) => items[Math.max(0, Math.min(items.length - 1, items.indexOf(item) + by))];
  const shown = (row) => all("[data-column]:not([hidden])", row);
  const row = shifted(all("#grid tbody tr"), cell.parentElement, down);
  const target = shifted(shown(row), one(`[data-column="${cell.dataset.column}"]`, row), right);
  target.focus();
  if (inspected) inspect(placeOf(target));
}

on("focusin", CELL, (cell) => {
  current = placeOf(cell);
  markCells();
});
on("click", CELL, (cell, event) => {
  const button = event.target.closest("[data-verdict], [data-renews]");
  cell.focus();
  if (button) label(placeOf(cell), button, event);
  else act(cell, event.target.closest("[data-does]").dataset.does);
});
on("keydown", CELL, (cell, event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const verdict = all("[data-verdict]", cell).find((button) => button.dataset.key === event.key);
  const button = event.key.toLowerCase() === "r" ? one("[data-renews]", cell) : verdict;
  if (button) label(placeOf(cell), button, event);
  else if (event.key in STEPS) move(cell, STEPS[event.key]);
  else if (event.key === "Enter") act(cell, cell.dataset.does);
  else if (event.key === " ") inspect(placeOf(cell));
  else return;
  event.preventDefault();
});
on("click", "#panel [data-close]", closePanel);
on("click", "#panel :is([data-verdict], [data-renews])", (button, event) => {
  cellAt(inspected)?.focus();
  label(inspected, button, event);
});
on("click", "[data-sets-choices]", ({ form, dataset }) => {
  form.elements.choices.value = JSON.parse(dataset.setsChoices).join("\n");
});
on("keydown", "body", (_, event) => {
  const isOnTop = !one("dialog[open], .editor, .menu:popover-open");
  if (event.key === "Escape" && inspected && isOnTop) closePanel();
});

// A region is not replaced under a click or an open menu; it is fetched again a moment later.
// Its controls need an id, by which htmx gives them the focus back.
let isPressed = false;
for (const type of ["pointerdown", "pointerup", "pointercancel"]) {
  document.addEventListener(type, () => (isPressed = type === "pointerdown"));
}
let kept = {};
on("htmx:beforeSwap", "[data-region]", (region, event) => {
  if (event.target !== region) return;
  if (isPressed || one(":popover-open", region)) {
    event.detail.shouldSwap = false;
    setTimeout(() => htmx.trigger(region, "again"), 400);
  } else if (region.id === "grid") {
    const { scrollTop, scrollLeft } = one(".scroller");
    const columns = one(".grid").dataset.columns.split(" ").length;
    const focused = document.activeElement;
    const rowIndex = cellAt(current)?.parentElement.sectionRowIndex;
    kept = { scrollTop, scrollLeft, columns, focused, rowIndex, inspectedHtml: cellAt(inspected)?.innerHTML };
  }
});
function showRates() {
  for (const { dataset, content } of all("#rates template")) {
    one(`[data-rate="${dataset.column}"]`)?.replaceChildren(content.cloneNode(true));
  }
}
// Where a row has left the view, the one that took its place becomes the current one.
function replaceCurrent() {
  if (kept.rowIndex === undefined || cellAt(current)) return;
  const rows = all("#grid tbody tr");
  const row = rows[kept.rowIndex] ?? rows.at(-1);
  current = row ? { ...current, row: row.dataset.row } : null;
  if (kept.focused.closest("tbody, #panel")) pauseLabelling();
}
function restoreFocus() {
  if (document.activeElement !== document.body || kept.focused === document.body) return;
  const isKept = kept.focused.closest("tbody, .chips, #show-all");
  if (isKept) (cellAt(current) ?? one(CELL) ?? one("#show-all"))?.focus({ preventScroll: true });
}
on("htmx:afterSwap", "#rates", showRates);
on("htmx:afterSwap", "#grid", () => {
  showRates();
  applyLayout();
  dropDeletedColumns();
  replaceCurrent();
  markCells();
  const hasGrown = one(".grid").dataset.columns.split(" ").length > kept.columns;
  one(".scroller").scrollTo(hasGrown ? one(".grid").offsetWidth : kept.scrollLeft, kept.scrollTop);
  if (inspected && !cellAt(inspected)) closePanel();
  else if (inspected && cellAt(inspected).innerHTML !== kept.inspectedHtml) inspect(inspected);
  restoreFocus();
});

let shownState = one(".run")?.dataset.state;
const firstFinished = one(".run.finished")?.dataset.run;
on("htmx:afterSwap", "#progress", () => {
  const run = one(".run");
  run?.classList.toggle("watched", run.dataset.run !== firstFinished);
  if (run?.dataset.state !== shownState) announce("cells");
  shownState = run?.dataset.state;
});
setInterval(() => one(".run[data-active]") && !document.hidden && htmx.trigger(progress, "again"), 1000);
// Colleagues, other tabs and the command line go on while this tab is out of sight.
document.addEventListener("visibilitychange", () => document.hidden || announce("refresh"));

htmx.process(document.body);
htmx.trigger("#rates", "again");
applyLayout();
dropDeletedColumns();
markCells();
