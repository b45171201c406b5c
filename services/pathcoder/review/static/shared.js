// What the pages share: requests, messages, and what a tab remembers from one case to the next.

export const root = document.body.dataset.root;

const SLOW_MS = 2000;
// A browser refuses to let a larger request outlive its page.
const MOST_KEPT_ALIVE = 60000;
const MOST_UNDONE = 50;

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
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response;
}

// The list's filter goes along, so that the next case is one of that list.
export async function post(number, step, content, query = location.search) {
  const body = new Blob([JSON.stringify(content)], { type: "application/json" });
  const options = { method: "POST", body, keepalive: step === "decide" && body.size < MOST_KEPT_ALIVE };
  const slow = document.getElementById("slow");
  const timer = setTimeout(() => (slow.hidden = step === "aids"), SLOW_MS);
  try {
    return await (await request(`${root}cases/${number}/${step}${query}`, options)).json();
  } finally {
    clearTimeout(timer);
    slow.hidden = true;
  }
}

// A posted form's refusal is shown on the page, which keeps what was typed.
export function sendForms() {
  document.addEventListener("submit", async (event) => {
    const form = event.target;
    if (form.method !== "post") return;
    event.preventDefault();
    const body = new FormData(form, event.submitter);
    const address = event.submitter?.getAttribute("formaction") ?? form.action;
    say("");
    form.inert = true;
    await attempt(async () => location.assign((await (await request(address, { method: "POST", body })).json()).next));
    form.inert = false;
  });
}

// It holds ids, codes and offsets, never report text. Another start of the server may have another database.
export const memory = {
  get: (name) => JSON.parse(sessionStorage.getItem(root + name)),
  set: (name, value) => (value == null ? sessionStorage.removeItem(root + name) : sessionStorage.setItem(root + name, JSON.stringify(value))),
};

// This tab's decisions, which it can undo from the last back.
export const decisions = {
  all: () => memory.get("decisions") ?? [],
  last: () => decisions.all().at(-1),
  forget: (number) => memory.set("decisions", decisions.all().filter((each) => each.number !== number)),
  add(decision) {
    decisions.forget(decision.number);
    memory.set("decisions", [...decisions.all(), decision].slice(-MOST_UNDONE));
  },
};

export function showLastDecision() {
  const [last, unsaved] = [decisions.last(), memory.get("unsaved")];
  const saved = document.getElementById("saved");
  saved.hidden = !last;
  if (last) saved.firstElementChild.textContent = `✓ Saved ${last.id}`;
  const warning = document.getElementById("unsaved");
  warning.hidden = !unsaved;
  if (unsaved) Object.assign(warning, { textContent: `${unsaved.id} may not be saved: check it`, href: `${root}cases/${unsaved.number}${unsaved.query}` });
}

// Opens the case again, with the corrections that had been made to it.
export async function withdraw({ number, id, revision, query, answer }, step) {
  const { next } = await post(number, step, { revision }, query).catch((error) => {
    if (error.status) decisions.forget(number);
    throw new Error(`${id}: ${error.message}`);
  });
  decisions.forget(number);
  memory.set(`draft ${number}`, { answer, notice: `The decision on ${id} is undone. Accept again to save what is shown.` });
  location.assign(next);
}

export function undoLastDecision() {
  if (!decisions.last()) throw new Error("There is nothing to undo.");
  return withdraw(decisions.last(), "undo");
}

// The back button must not show a case as it was before its decision.
addEventListener("pageshow", (event) => event.persisted && location.reload());
