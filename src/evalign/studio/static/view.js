// What the grid shows. Search, filters and order live in the address; the layout in the browser.
import { all, announce, isTyping, on, one } from "./dom.js";
import { send } from "./requests.js";

const bench = one("#bench");
const HIDDEN = `hidden ${bench.dataset.url}`;
const NEEDS_VALUE = ["contains", "equals", "at_least", "at_most"];

const view = () => new URLSearchParams(location.search);
const hiddenColumns = () => new Set(JSON.parse(localStorage[HIDDEN] ?? "[]"));

// Each change is a step in the browser's history, except that the letters of a search are one.
function changeView(changes, isTyped = false) {
  const query = view();
  for (const [name, value] of Object.entries({ offset: null, ...changes })) {
    query.delete(name);
    for (const each of [value || []].flat()) query.append(name, each);
  }
  const isSameStep = String(query) === String(view()) || (isTyped && history.state?.isTyped);
  const address = query.size ? `?${query}` : location.pathname;
  history[isSameStep ? "replaceState" : "pushState"]({ isTyped }, "", address);
  showView();
}

function showView() {
  updateLinks();
  one(".scroller").scrollTop = 0;
  announce("cells");
}

// A link with data-keeps takes those parts of the view along.
function updateLinks() {
  for (const link of all("a[data-keeps]")) {
    const query = new URLSearchParams(link.search);
    for (const name of link.dataset.keeps.split(" ")) {
      query.delete(name);
      for (const value of view().getAll(name)) query.append(name, value);
    }
    link.search = query;
  }
  const [review, human] = [one("#review-button"), view().get("human")];
  if (review) review.dataset.then = `${bench.dataset.url}/review${human ? `?human=${Number(human)}` : ""}`;
}

export function applyLayout() {
  const hidden = hiddenColumns();
  for (const cell of all(".grid [data-column]")) cell.hidden = hidden.has(cell.dataset.column);
  for (const box of all("[data-shows]")) box.checked = !hidden.has(box.dataset.shows);
  const count = all("[data-shows]:not(:checked)").length;
  one("#columns-menu-button span").textContent = count ? `${count} hidden` : "Columns";
  const least = (heading) => parseInt(getComputedStyle(heading).getPropertyValue("--least"), 10);
  const widths = all(".grid thead th:not([hidden])").map(least);
  one(".grid").style.minWidth = `${widths.reduce((sum, width) => sum + width)}px`;
  bench.dataset.height = localStorage.height ?? "medium";
  one(`[name=height][value=${bench.dataset.height}]`).checked = true;

  const worthShowing = innerWidth >= 1200 && one(".heading-rate");
  const wanted = Boolean(JSON.parse(localStorage.insights ?? "null") ?? worthShowing);
  const panel = one("#insights");
  one("#insights-toggle").ariaPressed = String(wanted);
  if (panel.hidden === wanted) {
    panel.hidden = !wanted;
    htmx.trigger(panel, "again");
  }
}

function remember(key, value) {
  localStorage[key] = value;
  applyLayout();
}

function showColumn(id, isShown) {
  const hidden = hiddenColumns();
  hidden[isShown ? "delete" : "add"](id);
  remember(HIDDEN, JSON.stringify([...hidden]));
}

function fitFilterForm({ elements: { column, test, value } }) {
  const offered = column.selectedOptions[0].dataset.tests.split(" ");
  for (const option of test.options) option.hidden = !offered.includes(option.value);
  if (!offered.includes(test.value)) test.value = offered[0];
  value.disabled = value.parentElement.hidden = !NEEDS_VALUE.includes(test.value);
  const choices = JSON.parse(column.selectedOptions[0].dataset.choices);
  value.list.replaceChildren(...choices.map((choice) => new Option(choice)));
  value.placeholder = test.value.startsWith("at_") ? "0.9 or 85%" : "";
}

on("htmx:configRequest", "[data-follows-view]", (region, event) => {
  if (event.target !== region) return;
  if (region.hidden) event.preventDefault();
  event.detail.path += location.search;
});

on("click", "[data-view]", ({ dataset }) => {
  const changes = JSON.parse(dataset.view);
  if ("q" in changes) one("#search").value = "";
  changeView(changes);
});
on("click", "[data-filter]", ({ dataset: { filter } }) => {
  const filters = new Set(view().getAll("filter"));
  if (!filters.delete(filter)) filters.add(filter);
  changeView({ filter: [...filters] });
});
on("change", "#human", (select) => changeView({ human: select.value }));

on("beforetoggle", "#filter-menu", () => fitFilterForm(one("#filter-form")));
on("change", "#filter-form", fitFilterForm);
on("submit", "#filter-form", async (form, event) => {
  event.preventDefault();
  const filter = [...new FormData(form).values()].join(":");
  // A filter that the server refuses stays out of the address, where it would block the page.
  try {
    await send("GET", `/api${bench.dataset.url}/rows?${new URLSearchParams({ filter, limit: 1 })}`);
  } catch (error) {
    return Object.assign(one(".form-error", form), { textContent: error.message, hidden: false });
  }
  one("#filter-menu").hidePopover();
  changeView({ filter: [...new Set([...view().getAll("filter"), filter])] });
});

let searchTimer;
on("input", "#search", (input) => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(() => changeView({ q: input.value }, true), 250);
});
addEventListener("popstate", () => {
  clearTimeout(searchTimer);
  one("#search").value = view().get("q") ?? "";
  showView();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || isTyping(event) || one("dialog[open]")) return;
  event.preventDefault();
  one("#search").focus();
});

addEventListener("resize", applyLayout);
on("change", "[data-shows]", (box) => showColumn(box.dataset.shows, box.checked));
on("click", "[data-hides]", (button) => showColumn(button.dataset.hides, false));
on("change", "[name=height]", (radio) => remember("height", radio.value));
on("click", "#insights-toggle", () => remember("insights", one("#insights").hidden));

// A link may still name a column that has since been deleted.
export function dropDeletedColumns() {
  const [ids, query] = [one(".grid").dataset.columns.split(" "), view()];
  for (const [name, value] of view()) {
    const names = ["sort", "filter", "human"].includes(name);
    if (names && !ids.includes(value.split(":")[0])) query.delete(name, value);
  }
  if (query.size < view().size) history.replaceState(history.state, "", `?${query}`);
  updateLinks();
}
