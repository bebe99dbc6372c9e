"""Put the beginning of a reply, which has its reasoning in `<think>` tags, in a model's form."""

import re
from typing import NamedTuple

OPEN, CLOSE = "<think>", "</think>"
_OPENING = re.compile(rf"{OPEN}\n?")
_CLOSING = re.compile(rf"\n?{CLOSE}\n{{0,2}}")


class Marks(NamedTuple):
    """What a model writes before and after its reasoning."""

    opening: str
    closing: str


TAGS = Marks(f"{OPEN}\n", f"\n{CLOSE}\n\n")
BRACKETS = Marks("[THINK]", "[/THINK]")
HARMONY = Marks(
    "<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"
)


def marks_of(template: str) -> Marks:
    return HARMONY if "<|channel|>" in template else BRACKETS if "[THINK]" in template else TAGS


class Continued(NamedTuple):
    """A prompt and a beginning, as the model reads them."""

    parts: tuple[tuple[int, str], ...]
    """Each part's length in the beginning, and its text here."""

    @property
    def text(self) -> str:
        return "".join(text for _, text in self.parts)

    def place(self, character: int) -> int:
        """Where this place of the beginning is in the text."""
        before = 0
        for length, text in self.parts:
            if character < length:
                return before + min(character, len(text))
            character, before = character - length, before + len(text)
        return before


def continued(prompt: str, beginning: str, marks: Marks) -> Continued:
    tag, bare = marks.opening.strip(), prompt.rstrip()
    opened = bare.endswith(tag)
    lead = bare.removesuffix(tag) if opened else prompt
    if not (opening := _OPENING.match(beginning)):
        # Harmony has no text outside a channel.
        needs_block = opened or (marks is HARMONY and not prompt.endswith(marks.closing))
        return Continued(((0, lead + "".join(marks) * needs_block), (len(beginning), beginning)))
    # A template whose reasoning is switched off has written an empty block.
    parts = [(0, lead.removesuffix("".join(marks))), (opening.end(), marks.opening)]
    rest = beginning[opening.end() :]
    if closing := _CLOSING.search(rest):
        parts += [(closing.start(), rest[: closing.start()]), (len(closing[0]), marks.closing)]
        rest = rest[closing.end() :]
    return Continued((*parts, (len(rest), rest)))
