// A new API token is shown once, and its list is read again afterwards.
import { one } from "./dom.js";

document.body.addEventListener("issued", ({ detail }) => {
  const dialog = one("#issued");
  const input = one("input", dialog);
  input.value = detail.secret;
  dialog.addEventListener("close", () => location.reload());
  dialog.showModal();
  input.select();
});
