// One button saves every changed role in a list. Each list's options go from low to high.
import { all, on, one } from "./dom.js";
import { send } from "./requests.js";

const savedOption = (select) => one("option[selected]", select);
const rise = (select) => select.selectedIndex - savedOption(select).index;

// Raised roles go first, so that an Admin remains, and giving up one's own goes last.
const turn = (select) => (rise(select) > 0 ? 0 : "own" in select.dataset ? 2 : 1);

async function save(select) {
  const option = select.selectedOptions[0];
  const value = "json" in select.dataset ? JSON.parse(option.value) : option.value;
  await send(...select.dataset.request.split(" "), { [select.name]: value });
  savedOption(select).defaultSelected = false;
  option.defaultSelected = true;
}

on("submit", "[data-roles]", async (form, event) => {
  event.preventDefault();
  const [button, message] = [one(".primary", form), one(".form-error", form)];
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  const changed = all("select", form).filter(rise).sort((a, b) => turn(a) - turn(b));
  const refusals = [];
  for (const select of changed) {
    await save(select).catch((error) => refusals.push(`${select.ariaLabel}: ${error.message}`));
  }
  button.ariaBusy = null;
  Object.assign(message, { textContent: refusals.join("\n"), hidden: !refusals.length });
  if (refusals.length) return;
  const elsewhere = changed.at(-1)?.dataset.own;
  if (elsewhere) location.assign(elsewhere);
  else location.reload();
});
