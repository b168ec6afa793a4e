export const one = (selector, root = document) => root.querySelector(selector);
export const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// Listening on the document keeps working when htmx replaces the elements.
export function on(type, selector, handle) {
  const listen = (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  };
  document.addEventListener(type, listen, true);
}

export const fromTemplate = (id) => one(`#${id}`).content.firstElementChild.cloneNode(true);
export const announce = (name) => document.body.dispatchEvent(new CustomEvent(name));
export const isTyping = (event) => event.target.matches("input, textarea, select");

let toastTimer;
export function toast(message) {
  const element = one("#toast");
  element.textContent = message;
  element.showPopover();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.hidePopover(), 7000);
}
