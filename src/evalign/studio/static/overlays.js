// Dialogs and menus.
import { all, fromTemplate, on, one, toast } from "./dom.js";
import { logInAgain } from "./login.js";
import { LOGGED_OUT, UNREACHABLE, refusalIn } from "./requests.js";

let dialogCount = 0;
let openerId;

const holdsWriting = (root) => all("dialog[open] textarea", root).some((area) => area.value !== area.defaultValue);
const mayDiscard = (dialog) => !holdsWriting(dialog) || confirm("Discard what you have written?");
addEventListener("beforeunload", (event) => holdsWriting(document) && event.preventDefault());

function show(dialog) {
  const title = one("h2", dialog);
  title.id = `dialog-title-${++dialogCount}`;
  dialog.setAttribute("aria-labelledby", title.id);
  openerId = document.activeElement.id || openerId;
  dialog.addEventListener("close", () => {
    dialog.remove();
    // A refresh may have replaced the button that opened it.
    if (document.activeElement === document.body) document.getElementById(openerId)?.focus();
  });
  // On the key, because a browser does not let a second "cancel" in a row be refused.
  dialog.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !event.defaultPrevented && !mayDiscard(dialog)) event.preventDefault();
  });
  dialog.showModal();
  dialog.dispatchEvent(new CustomEvent("opened"));
}

export const openDialog = (url) => htmx.ajax("GET", url, { target: "#dialogs", swap: "beforeend" });

document.addEventListener("htmx:afterSettle", (event) => {
  if (event.target.id !== "dialogs") return;
  event.detail.requestConfig.elt.closest("[data-replaces]")?.closest("dialog").close();
  all("#dialogs > dialog:not([aria-labelledby])").forEach(show);
});

// htmx hands out the means to send a request only before it first sends it.
const senders = new WeakMap();
document.addEventListener("htmx:confirm", ({ detail }) => senders.set(detail.elt, detail.issueRequest));
document.addEventListener("htmx:responseError", async ({ detail: { xhr, requestConfig } }) => {
  if (xhr.status !== 401) toast(refusalIn(xhr.responseText, xhr.status).message);
  else if (await logInAgain({ isChange: false })) senders.get(requestConfig.elt)(true);
  else toast(LOGGED_OUT);
});
document.addEventListener("htmx:sendError", () => toast(UNREACHABLE));
document.addEventListener("htmx:configRequest", ({ detail: { parameters } }) => {
  for (const [name, value] of Object.entries(parameters)) if (value === "") delete parameters[name];
});

on("click", "dialog [data-close]", (button) => {
  const dialog = button.closest("dialog");
  if (mayDiscard(dialog)) dialog.close();
});

on("click", "[data-ask]", ({ dataset }) => {
  const dialog = fromTemplate(`ask-${dataset.ask}`);
  const [form, input] = [one("form", dialog), one("input", dialog)];
  one("h2", dialog).textContent = dataset.title;
  if (dataset.text) one("[data-text]", dialog).textContent = dataset.text;
  if (dataset.verb) one("footer button:last-child", dialog).textContent = dataset.verb;
  if (input) input.value = dataset.value ?? "";
  Object.assign(form.dataset, { send: dataset.request, then: dataset.then });
  one("#dialogs").append(dialog);
  show(dialog);
  input?.select();
});

on("beforetoggle", ".menu", (menu, event) => {
  if (event.newState !== "open") return;
  const opener = one(`[popovertarget="${menu.id}"]`).getBoundingClientRect();
  const [toLeft, upward] = [opener.left > innerWidth - 300, opener.bottom > innerHeight * 0.7];
  Object.assign(menu.style, {
    left: toLeft ? "auto" : `${Math.max(opener.left, 8)}px`,
    right: toLeft ? `${Math.max(innerWidth - opener.right, 8)}px` : "auto",
    top: upward ? "auto" : `${opener.bottom + 4}px`,
    bottom: upward ? `${innerHeight - opener.top + 4}px` : "auto",
    maxHeight: `${(upward ? opener.top : innerHeight - opener.bottom) - 16}px`,
  });
});
on("click", ".menu > :is(a, button)", (item) => item.parentElement.hidePopover());

document.addEventListener("keydown", (event) => {
  const menu = one(".menu:popover-open");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const items = menu && step ? all(":scope > :is(a, button), [type=checkbox]", menu) : [];
  if (!items.length) return;
  event.preventDefault();
  items.at((items.indexOf(document.activeElement) + step) % items.length).focus();
});
