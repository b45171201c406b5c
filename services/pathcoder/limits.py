"""What input must be like to be sent, and the sizes past which it is refused."""

from pathcoder.errors import InputError

MAX_TEXT_BYTES = 1 << 20
MAX_ID_CHARS = 1000
MAX_QUESTION_CHARS = 300
MAX_EVIDENCE_CHARS = 200
# Of JSON that a service is sent. Parsed, an object takes a hundred times the bytes that spell it.
MAX_JSON_CONTAINERS, MAX_JSON_VALUES = 250_000, 1_000_000


def encodable(text: str) -> str:
    """Half a character, left by a bad export, cannot be sent. One character stands for it, so offsets still hold."""
    return text.encode(errors="replace").decode()


def check_text(text: str) -> None:
    if not text.strip():
        raise InputError("the text is empty")
    if len(text.encode()) > MAX_TEXT_BYTES:
        raise InputError(f"the text is longer than the limit of {MAX_TEXT_BYTES:,} bytes (1 MB)")


def check_json_size(content: bytes) -> None:
    if content.count(b"{") + content.count(b"[") > MAX_JSON_CONTAINERS or content.count(b",") > MAX_JSON_VALUES:
        raise InputError(
            f"the JSON has over {MAX_JSON_CONTAINERS:,} objects and arrays, or over {MAX_JSON_VALUES:,} values; "
            "send it in parts"
        )
