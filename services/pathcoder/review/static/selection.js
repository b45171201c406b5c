// What is selected in `text`, in code points and without the white space at its ends.
export function selectedSpan(text) {
  const selection = getSelection();
  if (selection.isCollapsed || !selection.containsNode(text, true)) return null;
  const range = selection.getRangeAt(0).cloneRange();
  if (!text.contains(range.startContainer)) return null;
  if (!text.contains(range.endContainer)) range.setEnd(text, text.childNodes.length);
  const before = new Range();
  before.setStart(text, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const phrase = range.toString();
  const start = [...before.toString()].length + phrase.length - phrase.trimStart().length;
  return phrase.trim() ? [start, start + [...phrase.trim()].length] : null;
}
