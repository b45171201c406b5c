// The draft is held here and drawn by the server. Nothing is saved until it is accepted.

import { decisions, memory, post, say } from "./shared.js";

export const text = document.getElementById("text");
export const panel = document.getElementById("panel");
export const opened = JSON.parse(document.querySelector("main").dataset.case);
export const draft = {
  answer: opened.answer,
  // The answer before each edit.
  earlier: [],
  activeTumor: 0,
  // Why the last edit was not made, until Accept has said so.
  failure: "",
};

let drawnPanel = panel.innerHTML;

// So that the arrow keys scroll the report.
export const focusReport = () => text.focus({ preventScroll: true });

export function activate(place) {
  draft.activeTumor = Math.max(0, Math.min(place, draft.answer.tumors.length - 1));
  for (const each of panel.querySelectorAll("[data-tumor]")) {
    each.classList.toggle("active", draft.answer.tumors.length > 1 && +each.dataset.tumor === draft.activeTumor);
  }
}

// A search or a label that is typed and not yet chosen.
export const unfinished = () => [...panel.querySelectorAll("[data-unfinished]")].filter((each) => each.value.trim());

function drawPanel() {
  const [focused, typed] = [document.activeElement.id, unfinished()];
  panel.innerHTML = drawnPanel;
  for (const { id, value, nextElementSibling } of typed) {
    const input = document.getElementById(id);
    if (input) input.value = value;
    if (input?.type !== "search") continue;
    input.parentElement.hidden = false;
    input.nextElementSibling.replaceWith(nextElementSibling);
  }
  document.getElementById(focused)?.focus({ preventScroll: true });
  if (document.activeElement === document.body) focusReport();
  activate(draft.activeTumor);
}

// Says what Undo would act on.
export function nameUndo() {
  const last = decisions.last();
  document.getElementById("undone").textContent = draft.earlier.length ? "edit" : (last?.id ?? "");
}

async function show(answer, earlier, keepPanel) {
  const drawn = await post(opened.number, "preview", { answer });
  Object.assign(draft, { answer, earlier, failure: "" });
  memory.set(`draft ${opened.number}`, earlier.length ? { answer } : null);
  drawnPanel = drawn.panel;
  say("");
  if ("text" in drawn) text.innerHTML = drawn.text;
  if (!keepPanel) drawPanel();
  nameUndo();
}

// An edit that the server refuses is not made.
export async function edit(change, keepPanel = false) {
  const [changed, failure] = [structuredClone(draft.answer), draft.failure];
  change(changed);
  try {
    await show(changed, [...draft.earlier, draft.answer], keepPanel);
    draft.failure = failure;
  } catch (error) {
    // The controls must not go on showing what was refused.
    drawPanel();
    draft.failure = error.message;
    throw error;
  }
}

export const undoEdit = () => show(draft.earlier.at(-1), draft.earlier.slice(0, -1));

// Edits outlast a reload, an undo and a visit to another page.
export async function restore() {
  const kept = memory.get(`draft ${opened.number}`);
  if (!kept) return;
  memory.set(`draft ${opened.number}`, null);
  const differs = JSON.stringify(kept.answer) !== JSON.stringify(draft.answer);
  if (differs) await edit((answer) => Object.assign(answer, kept.answer));
  if (differs || kept.notice) say(kept.notice ?? "These are your edits from before, which are not saved yet.");
}
