// The parts of the column dialogs that react as one types.
import { all, on, one } from "./dom.js";
import { updateLive } from "./forms.js";

function showWhatApplies(form) {
  for (const part of all("[data-when]", form)) {
    const [name, value] = part.dataset.when.split("=");
    part.hidden = part.disabled = form.elements[name].value !== value;
  }
}

// A threshold that was still half the scale stays so.
function followMaximum(form) {
  const [top, threshold] = [form.elements.max_score.value, one("input[name=pass]", form)];
  if (!(top >= 2)) return;
  if (Number(threshold.value) === threshold.max / 2) threshold.value = top / 2;
  threshold.max = one("[data-top]", form).textContent = top;
}

// The labels are sent as a list, since an object would reorder those that are numbers.
function readChoices(list) {
  const { form } = one("input", list);
  const rows = all("[data-choice]", list).map((row) => all("input", row));
  const filled = rows.filter(([label]) => label.value.trim());
  const choices = filled.map(([label, meaning]) => ({ [label.value]: meaning.value }));
  const passing = filled.filter(([, , passes]) => passes.checked).map(([label]) => label.value);
  form.elements.choices.value = JSON.stringify(choices);
  one("[type=hidden][name=pass]", form).value = JSON.stringify(passing);
  if (filled.includes(rows.at(-1))) {
    const blank = list.appendChild(list.lastElementChild.cloneNode(true));
    for (const field of all("input", blank)) Object.assign(field, { value: "", checked: false });
  }
}

on("opened", "dialog:has([data-when])", (dialog) => showWhatApplies(one("form", dialog)));
on("change", "form:has([data-when])", showWhatApplies);
on("opened", "dialog:has([data-choices])", (dialog) => readChoices(one("[data-choices]", dialog)));
on("input", "[data-choices]", readChoices);
on("input", "[name=max_score]", (field) => followMaximum(field.form));

on("change", "[data-templates]", (select) => {
  const { form, options, selectedOptions: [option] } = select;
  if (!option.value) return;
  const specOf = (each) => JSON.parse(each.dataset.spec ?? '{"prompt": ""}');
  const isOwn = [...options].every((each) => specOf(each).prompt !== form.elements.prompt.value);
  if (isOwn && !confirm("Replace your prompt with this template?")) {
    select.value = "";
    return;
  }
  const spec = specOf(option);
  for (const name of ["name", "category", "description", "prompt", "type", "max_score"]) {
    form.elements[name].value = spec[name];
  }
  followMaximum(form);
  const [sign, threshold, truth] = all("[name=pass]", form);
  if (spec.type === "boolean") truth.value = String(spec.passes ?? true);
  else [sign.value, threshold.value] = (spec.passes ?? `> ${spec.max_score / 2}`).split(" ");
  showWhatApplies(form);
  updateLive(form);
});

const lastFocused = new WeakMap();
const takesColumns = "[name=system], [name=prompt], [name=url], [name=headers], [name=body]";
on("focusin", `:is(input, textarea):is(${takesColumns})`, (field) => {
  if (field.form) lastFocused.set(field.form, field);
});

on("click", "[data-inserts]", ({ form, dataset }) => {
  const area = lastFocused.get(form) ?? one("textarea:is([name=prompt], [name=body])", form);
  area.focus();
  area.setRangeText(`{{${dataset.inserts}}}`, area.selectionStart, area.selectionEnd, "end");
  updateLive(form);
});

on("input", "[data-searchable]", (dialog, { target }) => {
  const plain = (text) => text.toLowerCase().replaceAll("_", " ").trim();
  for (const section of all("section", dialog)) {
    const options = all(".option", section);
    for (const option of options) {
      const text = `${one("h3", section).textContent} ${option.textContent}`;
      option.hidden = !plain(text).includes(plain(target.value));
    }
    section.hidden = options.every((option) => option.hidden);
  }
  one("[data-nothing]", dialog).hidden = Boolean(one(".option:not([hidden])", dialog));
});
on("keydown", "[data-searchable] input", (input, event) => {
  if (event.key !== "Enter") return;
  const options = all(".option:not([hidden])", input.closest("dialog"));
  const named = (option) => one("b", option).textContent.toLowerCase().startsWith(input.value);
  (options.find(named) ?? options[0])?.click();
});
