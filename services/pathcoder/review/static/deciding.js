// The steps that leave a case. None of them may save what the reviewer has not seen.

import { draft, opened, unfinished } from "./draft.js";
import { decisions, memory, post, say, showLastDecision, undoLastDecision, withdraw } from "./shared.js";

const MOST_PASSED = 5000;
// Longer than a double press, and shorter than any reading.
const HOLD_MS = 700;
const button = document.querySelector("[data-action=accept]");
// A link to the case alone still leads on to cases of its kind.
const parameters = new URLSearchParams(location.search);
parameters.set("kind", opened.kind);
const query = `?${parameters}`;

export const page = { leaving: false, saving: false };
let revision = opened.revision;
let shown = [];
let holding;

// After a new case or a new question, Accept rests until the keys do.
export function holdAccept() {
  button.disabled = true;
  clearTimeout(holding);
  holding = setTimeout(() => (button.disabled = false), HOLD_MS);
}

export function mayAccept() {
  if (button.disabled) holdAccept();
  return !button.disabled;
}

function ask(question) {
  say(question);
  holdAccept();
}

async function moveOn(step, body) {
  const passed = [...(memory.get("passed") ?? []), opened.number].slice(-MOST_PASSED);
  const reply = await post(opened.number, step, { ...body, passed, revision }, query);
  if (reply.queries) {
    ({ queries: shown, revision } = reply);
    return ask(`${shown.join(" ")} Accept again to save what is shown.`);
  }
  memory.set("passed", passed);
  memory.set(`draft ${opened.number}`, null);
  if (step === "decide") decisions.add({ ...opened, answer: draft.answer, revision: reply.revision, query });
  if (step === "delete") decisions.forget(opened.number);
  page.leaving = true;
  location.assign(reply.next);
}

export async function accept() {
  if (!mayAccept()) return;
  const [search] = unfinished();
  if (search) {
    search.focus();
    return ask(`Nothing is saved: choose a code for “${search.value}”, or press Esc to drop that search.`);
  }
  if (draft.failure) {
    ask(`A change of yours was not made. ${draft.failure} Make it again, or accept again to save what is shown.`);
    draft.failure = "";
    return;
  }
  const saved = document.getElementById("saved");
  saved.hidden = false;
  saved.firstElementChild.textContent = `Saving ${opened.id}…`;
  page.saving = true;
  memory.set("unsaved", { number: opened.number, id: opened.id, query });
  try {
    await moveOn("decide", { answer: draft.answer, shown });
    memory.set("unsaved", null);
  } catch (error) {
    if (error.status) memory.set("unsaved", null);
    throw error;
  } finally {
    page.saving = false;
    if (!page.leaving) saved.firstElementChild.textContent = `${opened.id} is not saved`;
  }
}

export const skip = () => (!draft.earlier.length || confirm("Leave this case without saving your changes?")) && moveOn("skip");
export const erase = () => confirm(`Delete ${opened.id}, with its text and its decisions, from the database?`) && moveOn("delete");

async function leaveBy(step) {
  page.leaving = true;
  try {
    await step();
  } catch (error) {
    page.leaving = false;
    throw error;
  }
}

export const undoDecision = () => leaveBy(undoLastDecision);
export const reopen = () => leaveBy(() => withdraw({ ...opened, answer: draft.answer, revision, query }, "reopen"));

addEventListener("beforeunload", (event) => {
  if (!page.leaving && (page.saving || draft.earlier.length)) event.preventDefault();
});

// The case's own page shows whether it was saved.
if (memory.get("unsaved")?.number === opened.number) memory.set("unsaved", null);
showLastDecision();
holdAccept();
