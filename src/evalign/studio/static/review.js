// Review mode. A verdict counts only once its row has been on the screen for a moment.
import { all, isTyping, on, one, toast } from "./dom.js";
import { renewLabel } from "./editor.js";
import { isRepeat, pauseLabelling } from "./repeats.js";
import { send } from "./requests.js";

const { url, human } = one("#review").dataset;
const history = [];
let isBusy = false;
let saving = Promise.resolve();
let noteTimer;

const labelUrl = (column, position) => `/api${url}/columns/${column}/review/${position}`;
const unsaved = () => all("#review textarea").filter((area) => area.value !== area.defaultValue);

function saveNotes() {
  clearTimeout(noteTimer);
  const save = async () => {
    for (const area of unsaved()) {
      const { value, defaultValue: replaces, dataset: { column, judged } } = area;
      try {
        await send("PUT", labelUrl(column, one("#review").dataset.position), { value, judged, replaces });
        area.defaultValue = value;
        one(`[data-stale="${column}"]`)?.remove();
      } catch (error) {
        if (error.current?.value !== undefined) {
          area.value = `${error.current.value}\n${area.value}`;
          area.defaultValue = error.current.value;
        }
        throw error;
      }
    }
  };
  saving = saving.then(save, save);
  return saving;
}

async function show(place) {
  const html = await send("GET", `${url}/review?${new URLSearchParams({ human, ...place })}`);
  one("#review").replaceWith(one("#review", new DOMParser().parseFromString(html, "text/html")));
  one(".review-body").focus();
  pauseLabelling();
}

for (const state of ["paused", "resumed"]) {
  document.body.addEventListener(state, () => {
    for (const button of all('.review-foot button:not([data-key="z"])')) button.ariaDisabled = state === "paused";
  });
}

// A row that has changed is shown anew, with what was being typed.
async function report(error) {
  toast(error.message);
  if (!error.current?.judged) return;
  const typed = unsaved();
  await show({ position: one("#review").dataset.position });
  for (const { dataset, value } of typed) one(`#review [data-column="${dataset.column}"]`).value = value;
}

async function perform({ key, verdict }) {
  const { position } = one("#review").dataset;
  await saveNotes();
  if (key === "z") {
    const last = history.at(-1);
    if (!last) return toast("There is nothing to undo.");
    if (last.undo) await last.undo();
    history.pop();
    return show({ position: last.position });
  }
  const step = { position };
  if (verdict) {
    const { judged, undo } = one(".review-foot").dataset;
    await send("PUT", labelUrl(human, position), { value: JSON.parse(verdict), judged });
    step.undo = () => send("PUT", labelUrl(human, position), JSON.parse(undo));
  }
  history.push(step);
  await show({ after: position });
}

on("click", "#review button:is([data-key], [data-verdict])", async (button, event) => {
  if (isBusy || (button.dataset.key === "z" ? event.detail > 1 : isRepeat(event))) return;
  isBusy = true;
  await perform(button.dataset).catch(report).finally(() => (isBusy = false));
});

on("click", "#review [data-renews]", async (button) => {
  const note = button.closest("[data-stale]");
  const url = labelUrl(note.dataset.stale, one("#review").dataset.position);
  // Text that was typed meanwhile renews the label by itself, which removes the note.
  const renew = () => note.isConnected && renewLabel(button, url).then(() => note.remove());
  await saveNotes().then(renew).catch(report);
  one(".review-body").focus();
});

const autosave = () => saveNotes().catch(report);
on("input", "#review textarea", () => {
  clearTimeout(noteTimer);
  noteTimer = setTimeout(autosave, 500);
});
on("focusout", "#review textarea", autosave);
addEventListener("beforeunload", (event) => unsaved().length && event.preventDefault());

document.addEventListener("keydown", (event) => {
  if (isTyping(event)) return event.key === "Escape" && one(".review-body").focus();
  if (event.repeat || event.altKey) return;
  const key = event.key.toLowerCase();
  const control = all("#review [data-key]").find((each) => each.dataset.key === key);
  if (!control || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
  event.preventDefault();
  if (control.matches("textarea")) control.focus();
  else control.click();
});
one(".review-body").focus();
