"""The text that a word processor would show for RTF, without what is struck out or deleted."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from pathcoder.errors import InputError
from pathcoder.readers.leftovers import might_be_report
from pathcoder.readers.page import Page, is_large_picture
from pathcoder.readers.record import TRUNCATED, UNREAD, Extracted, UnreadableError
from pathcoder.readers.source import Options

_TOKEN = re.compile(
    r"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|(?P<bytes>(?:\\'[\da-fA-F]{2})++)|\\(?P<symbol>.)"
    r"|(?P<brace>[{}])|(?P<text>[^\\{}\r\n]++)",
    re.DOTALL,
)
_MAX_TOKENS = 1_000_000
_MAX_DEPTH = 1000
_TWIPS_PER_INCH = 1440
# Groups that hold no text of the document, though they are not marked with \*.
_SETTINGS = {
    "fonttbl",
    "colortbl",
    "stylesheet",
    "info",
    "listtable",
    "revtbl",
    "nonesttables",
    "sp",
    "pict",
    "shprslt",
}
_SETTINGS |= {"fldinst", "xe", "tc", "pntxta", "pntxtb"}
# Groups that do, though they are.
_CONTENT = {"shpinst", "shppict", "do", "nesttableprops", "footnote"}
_ASIDES = {"header", "headerl", "headerr", "headerf", "footer", "footerl", "footerr", "footerf", "footnote"}
_NOT_READ = {"objdata", "annotation", "formfield"}
_CHARACTERS = dict.fromkeys(("par", "line", "sect", "page", "column", "\n", "\r"), "\n") | {"tab": " ", "~": " "}
_CHARACTERS |= {"emdash": "-", "endash": "-", "_": "-", "bullet": "•", "emspace": " ", "enspace": " ", "qmspace": " "}
_CHARACTERS |= {"lquote": "'", "rquote": "'", "ldblquote": '"', "rdblquote": '"', "\\": "\\", "{": "{", "}": "}"}
# A control word that lost the space after it, and would take a word of the report with it.
_GLUED = re.compile(r"(par|line|tab)([A-Z][a-zA-Z]*)")


@dataclass
class _Group:
    is_skipped: bool = False
    is_aside: bool = False
    is_struck: bool = False
    is_deleted: bool = False
    is_hidden: bool = False
    table_depth: int = 0
    # How many characters stand in for a Unicode one, for old readers.
    fallback: int = 1


def rtf_text(markup: str) -> Extracted:
    reader, position = _Reader(), 0
    for _ in range(_MAX_TOKENS):
        if not (token := _TOKEN.search(markup, position)):
            return reader.finish()
        position = token.end() + (max(0, int(token["number"] or 0)) if token["word"] == "bin" else 0)
        reader.take(token)
    raise UnreadableError(f"is RTF of over {_MAX_TOKENS:,} control words")


class _Reader:
    def __init__(self) -> None:
        self._page, self._groups = Page(), [_Group()]
        self._options = Options("cp1252")
        self._aside: list[str] = []
        self._hidden: list[str] = []
        self._has_unread = self._is_starred = self._is_in_row = self._is_heading = False
        self._to_skip = self._picture_width = 0

    def take(self, token: re.Match[str]) -> None:
        is_starred, self._is_starred = self._is_starred, token["symbol"] == "*"
        if token["brace"]:
            self._brace(token["brace"])
        elif token["text"]:
            self._write_after_fallback(token["text"])
        elif token["bytes"]:
            content = bytes.fromhex(token["bytes"].replace("\\'", " "))
            skipped, self._to_skip = self._to_skip, max(0, self._to_skip - len(content))
            self._write(content[skipped:].decode(self._options.codec, "replace"))
        elif (name := token["word"] or token["symbol"]) in _CHARACTERS:
            self._write(_CHARACTERS[name])
        elif glued := _GLUED.fullmatch(name):
            self._write(_CHARACTERS[glued[1]] + token[0][glued.end(1) + 1 :])
        else:
            self._groups[-1].is_skipped |= name in _SETTINGS or (is_starred and name not in _CONTENT)
            self._has_unread |= name in _NOT_READ
            self._control(name, int(token["number"] or 1))

    def finish(self) -> Extracted:
        text = self._page.text()
        self._page.write("".join(self._aside))
        # A character beyond 16 bits comes as two halves.
        text = f"{text}\n{self._page.text()}".strip().encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        has_unread = self._has_unread or might_be_report("".join(self._hidden))
        return Extracted(text, (TRUNCATED,) * (len(self._groups) > 1) + (UNREAD,) * has_unread)

    def _brace(self, brace: str) -> None:
        self._to_skip = 0
        if brace == "{":
            if len(self._groups) > _MAX_DEPTH:
                raise UnreadableError(f"is RTF nested over {_MAX_DEPTH:,} deep")
            self._groups.append(replace(self._groups[-1]))
        elif len(self._groups) > 1:
            if self._groups.pop().is_aside and not self._groups[-1].is_aside:
                self._aside.append("\n")
            if len(self._groups) == 1:
                self._write("\n")

    def _control(self, name: str, number: int) -> None:
        group = self._groups[-1]
        match name:
            case "u":
                self._write(chr(number % 0x10000))
                self._to_skip = group.fallback
            case "uc":
                group.fallback = max(0, number)
            case "ansicpg":
                with suppress(InputError):
                    self._options = Options(f"cp{number}")
            case "strike" | "striked":
                group.is_struck = bool(number)
            case "deleted":
                group.is_deleted = bool(number)
            case "v":
                group.is_hidden = bool(number)
            case "plain":
                group.is_struck = group.is_deleted = group.is_hidden = False
            case "picwgoal":
                self._picture_width = number
            case "pichgoal" if not group.is_aside:
                self._has_unread |= is_large_picture(self._picture_width / _TWIPS_PER_INCH, number / _TWIPS_PER_INCH)
            case _ if name in _ASIDES:
                group.is_aside = True
            case _ if not group.is_skipped and not group.is_aside:
                self._table_control(name, number)
            case "cell" | "row":
                self._write("\n")

    def _table_control(self, name: str, number: int) -> None:
        group = self._groups[-1]
        match name:
            case "pard":
                group.table_depth = 0
            case "intbl":
                group.table_depth = max(1, group.table_depth)
            case "itap":
                group.table_depth = max(0, number)
            case "trowd":
                self._is_in_row, self._is_heading = True, False
            case "trhdr":
                self._is_heading = True
            case "cell" | "nestcell":
                self._reach(1 if name == "cell" else max(2, group.table_depth))
                self._page.end_cell()
            case "row" | "nestrow":
                self._reach(1 if name == "row" else max(2, group.table_depth))
                self._page.end_row(is_heading=self._is_heading)
                self._is_in_row = self._is_heading = False

    def _reach(self, depth: int) -> None:
        while self._page.depth < depth:
            self._page.start_table()
        while self._page.depth > depth:
            self._page.end_table()

    def _write_after_fallback(self, text: str) -> None:
        skipped, self._to_skip = self._to_skip, max(0, self._to_skip - len(text))
        self._write(text[skipped:])

    def _write(self, text: str) -> None:
        group = self._groups[-1]
        if group.is_skipped or ((group.is_struck or group.is_deleted) and text != "\n"):
            return
        if group.is_hidden:
            self._hidden.append(text)
        elif group.is_aside:
            self._aside.append(text)
        else:
            self._reach(max(group.table_depth, self._is_in_row))
            self._page.write(text)
