// The model picker: a list of the connected models that narrows as one types.
import { all, on, one } from "./dom.js";

const list = () => one("#model-options");
const options = () => all("[role=option]", list());

function open(input, words) {
  options().forEach((option, place) => {
    option.id = `model-option-${place}`;
    option.hidden = !option.textContent.toLowerCase().includes(words.trim().toLowerCase());
  });
  list().hidden = false;
  input.ariaExpanded = "true";
  const shown = options().filter((option) => !option.hidden);
  point(input, shown.find((option) => option.dataset.value === input.value) ?? shown[0]);
}

function close(input) {
  list().hidden = true;
  input.ariaExpanded = "false";
  const known = ["", input.defaultValue, ...options().map((option) => option.dataset.value)];
  input.setCustomValidity(known.includes(input.value) ? "" : "Choose a connected model.");
}

function point(input, chosen) {
  for (const option of options()) option.ariaSelected = String(option === chosen);
  input.setAttribute("aria-activedescendant", chosen?.id ?? "");
  chosen?.scrollIntoView({ block: "nearest" });
}

function choose(name) {
  const input = one("#model");
  input.value = name;
  one(".picker .help")?.remove();
  close(input);
}

on("click", "#model", (input) => {
  input.select();
  open(input, "");
});
on("input", "#model", (input) => open(input, input.value));
on("focusout", "#model", close);
on("mousedown", "#model-options", (_, event) => event.preventDefault());
on("click", "#model-options [role=option]", (option) => choose(option.dataset.value));

on("keydown", "#model", (input, event) => {
  const shown = options().filter((option) => !option.hidden);
  const place = shown.findIndex((option) => option.ariaSelected === "true");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && list().hidden) open(input, "");
  else if (step) point(input, shown.at((place + step) % shown.length));
  else if (list().hidden) return;
  else if (event.key === "Enter" && shown[place]) choose(shown[place].dataset.value);
  else if (event.key === "Escape") close(input);
  else return;
  event.preventDefault();
});

document.body.addEventListener("connected", ({ detail: { name } }) => {
  if (!list()) return;
  const option = Object.assign(document.createElement("li"), { role: "option", textContent: name });
  option.dataset.value = name;
  list().prepend(option);
  choose(name);
});
