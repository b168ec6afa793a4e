// Editing a cell in place. The editor lies over the grid, so a refresh cannot take its text.
import { announce, fromTemplate, one, toast } from "./dom.js";
import { send } from "./requests.js";

// It opens at once, so that keys typed while the whole text is fetched are not lost.
export function editEntry(cell, url, done) {
  const loading = send("GET", url).then(({ text, revision }) => ({ value: text, revision }));
  const save = (text, { revision }) => send("PUT", url, { text, revision });
  edit(cell.getBoundingClientRect(), loading, save, done);
}

// The button holds a stale label, and identifies the text that its reviewer now sees.
export function renewLabel(button, url) {
  const { value, judged } = JSON.parse(button.dataset.renews);
  return send("PUT", url, { value, judged, replaces: String(value) });
}

// Once told that the row has changed, the reviewer sees it anew, and can save for that text.
export function editLabel(cell, url, done) {
  let { judged } = cell.dataset;
  const save = (value, known) =>
    send("PUT", url, { value, judged, replaces: known.value }).catch((error) => {
      judged = error.current?.judged ?? judged;
      throw error;
    });
  edit(cell.getBoundingClientRect(), Promise.resolve({ value: JSON.parse(cell.dataset.own) }), save, done);
}

function edit(box, loading, save, done) {
  const editor = fromTemplate("cell-editor");
  const [area, conflict] = [one("textarea", editor), one(".conflict", editor)];
  let [known, original, isSaving] = [null, "", false];

  const place = () => {
    const width = Math.min(Math.max(box.width, 380), innerWidth - 16);
    editor.style.width = `${width}px`;
    editor.style.left = `${Math.max(8, Math.min(box.left - 1, innerWidth - width - 8))}px`;
    editor.style.top = `${Math.max(8, Math.min(box.top - 1, innerHeight - editor.offsetHeight - 8))}px`;
  };
  const warn = (event) => area.value !== original && event.preventDefault();
  const close = (step) => {
    const hadFocus = editor.contains(document.activeElement);
    isSaving = true;
    editor.remove();
    removeEventListener("beforeunload", warn);
    if (hadFocus) done(step);
  };
  const loaded = loading.then(
    (first) => {
      const typed = area.value;
      known = first;
      area.value = first.value;
      original = area.value;
      area.value += typed;
      place();
    },
    (error) => {
      toast(error.message);
      close();
    },
  );
  const commit = async (step) => {
    await loaded;
    if (isSaving) return;
    if (area.value === original && conflict.hidden) return close(step);
    isSaving = area.readOnly = true;
    try {
      await save(area.value, known);
      close(step);
    } catch (error) {
      isSaving = area.readOnly = false;
      if (error.current?.value === undefined) return toast(error.message);
      known = error.current;
      one("p", conflict).textContent = `${error.message} It now reads:`;
      one(".prose", conflict).textContent = known.value;
      conflict.hidden = false;
      place();
    } finally {
      announce("cells");
    }
  };

  editor.addEventListener("keydown", (event) => {
    const saves = event.key === "Enter" && event.target === area && !event.shiftKey && !event.isComposing;
    const step = event.key === "Tab" && conflict.hidden ? [0, event.shiftKey ? -1 : 1] : undefined;
    if (!saves && !step && event.key !== "Escape") return;
    event.preventDefault();
    if (event.key === "Escape") close();
    else if (conflict.hidden) commit(step);
  });
  editor.addEventListener("click", ({ target: { dataset: { choice } } }) => {
    if (choice === "both") area.value = `${known.value}\n${area.value}`;
    if (choice === "theirs") close();
    else if (choice) commit();
  });
  area.addEventListener("input", place);
  area.addEventListener("blur", () => conflict.hidden && document.hasFocus() && commit());
  addEventListener("beforeunload", warn);
  document.body.append(editor);
  place();
  area.focus();
}
