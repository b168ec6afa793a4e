import { on, one, toast } from "./dom.js";
import { send } from "./requests.js";

async function upload(zone, file) {
  const [button, url] = [one(".button", zone), zone.dataset.upload];
  if (!file || button.ariaBusy) return;
  // A browser reports a refusal in mid-upload as a lost connection, so say it here first.
  if (file.size > Number(zone.dataset.limit)) return toast(zone.dataset.tooLarge);
  button.ariaBusy = "true";
  try {
    const kept = await send("POST", `/api${url}?name=${encodeURIComponent(file.name)}`, file);
    location.assign(`${url}/${kept.id}`);
  } catch (error) {
    toast(error.message);
  } finally {
    button.ariaBusy = null;
    one("input", zone).value = "";
  }
}

on("change", "[data-upload]", (zone, event) => upload(zone, event.target.files[0]));

// Enter in "Header row" or "Sheet" shows the new preview. It must not import a reading unseen.
on("keydown", "#reading :is(input, select)", (_field, event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  htmx.trigger("#preview", "change");
});

const zone = one("[data-upload]");
for (const type of zone ? ["dragover", "dragleave", "drop"] : []) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    zone.classList.toggle("over", type === "dragover");
    if (type === "drop") upload(zone, event.dataTransfer.files[0]);
  });
}
