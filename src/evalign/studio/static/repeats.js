// A double click or a repeated key must not label the row that has just taken another's place.
import { announce } from "./dom.js";

const PAUSE_MILLISECONDS = 400;
let timer = null;

export function pauseLabelling() {
  clearTimeout(timer);
  announce("paused");
  timer = setTimeout(() => {
    timer = null;
    announce("resumed");
  }, PAUSE_MILLISECONDS);
}

// Each repeat starts the pause again, so a key that is tapped on and on labels one row.
export function isRepeat(event) {
  const isPaused = timer !== null;
  if (isPaused) pauseLabelling();
  return isPaused || event.repeat || event.detail > 1;
}
