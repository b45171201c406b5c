// What both pages use: requests, messages, and what a tab remembers from one case to the next.

export const root = document.body.dataset.root;

export function say(text) {
  const message = document.getElementById("message");
  message.textContent = text;
  message.hidden = !text;
}

// Runs an action, and shows why it failed if it does.
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    say(error.message);
  }
}

export async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("No answer from pathcoder review. Is it still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

// The list's filter goes along, so that the next case is one of that list.
export async function post(number, step, body, query = location.search) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request(`${root}cases/${number}/${step}${query}`, options)).json();
}

// It holds ids, codes and offsets, never report text. Another start of the server may have another database.
export const memory = {
  get: (name) => JSON.parse(sessionStorage.getItem(root + name)),
  set: (name, value) => sessionStorage.setItem(root + name, JSON.stringify(value ?? null)),
};

export function showLastDecision() {
  const last = memory.get("last");
  const saved = document.getElementById("saved");
  saved.hidden = !last;
  if (last) saved.firstElementChild.textContent = `✓ Saved ${last.id}`;
}

// Opens the case again, with the corrections that had been made to it.
export async function undoLastDecision() {
  const last = memory.get("last");
  if (!last) throw new Error("There is nothing to undo.");
  const { next } = await post(last.number, "undo", { revision: last.revision }, last.query);
  memory.set("last", null);
  memory.set("undone", last);
  location.assign(next);
}

// The back button must not show a case as it was before its decision.
addEventListener("pageshow", (event) => event.persisted && location.reload());
