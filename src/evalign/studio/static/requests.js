import { one } from "./dom.js";

export const UNREACHABLE = "The studio cannot be reached. Is it still running?";

export class Refusal extends Error {
  constructor({ detail, current = null }) {
    super(detail);
    this.current = current;
  }
}

export function refusalIn(text, status) {
  try {
    return new Refusal(JSON.parse(text));
  } catch {
    return new Refusal({ detail: `The studio failed (${status}). Its terminal may say why.` });
  }
}

// Every request that changes something goes through here. It gives JSON as data, HTML as text.
export async function send(method, url, body, options = {}) {
  const headers = {};
  const token = one('meta[name="csrf-token"]')?.content;
  if (token) headers["X-CSRF-Token"] = token;
  if (body !== undefined && !(body instanceof Blob)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  let response, text;
  try {
    response = await fetch(url, { method, headers, body, ...options });
    text = await response.text();
  } catch {
    throw new Refusal({ detail: UNREACHABLE });
  }
  if (!response.ok) throw refusalIn(text, response.status);
  return text && response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : text;
}
