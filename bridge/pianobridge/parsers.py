"""Turns the text of a flag or a setting into a value. A ValueError says what would be right."""

import re
from collections.abc import Callable
from typing import TypeVar

from pianobridge.pitch import note_number

Number = TypeVar("Number", int, float)


def within(low: Number, high: Number) -> Callable[[str], Number]:
    def number(text: str) -> Number:
        try:
            if low <= (value := float(text)) <= high and type(low)(value) == value:
                return type(low)(value)
        except ValueError:
            pass
        kind = "a whole number" if isinstance(low, int) else "a number"
        raise ValueError(f"{text!r} is not {kind} from {low:g} to {high:g}")

    return number


def one_of(*choices: str) -> Callable[[str], str]:
    def choice(text: str) -> str:
        if text.strip().lower() not in choices:
            raise ValueError(f"{text!r} is not one of {', '.join(choices)}")
        return text.strip().lower()

    return choice


def optional(text: str) -> str | None:
    return text.strip() or None


def switch(text: str) -> bool:
    return one_of("true", "false")(text) == "true"


def note(text: str) -> int:
    try:
        return within(0, 127)(str(note_number(text.strip())))
    except ValueError:
        raise ValueError(f"{text!r} is not a note such as C4, F#2 or 60") from None


def span(each: Callable[[str], int]) -> Callable[[str], tuple[int, int]]:
    def pair(text: str) -> tuple[int, int]:
        ends = [each(part) for part in re.split(r"[,:-]", text)]
        if len(ends) != 2 or ends[0] > ends[1]:
            raise ValueError(f"{text!r} is not a range: give the low end, a dash and the high end")
        return ends[0], ends[1]

    return pair


def meter(text: str) -> tuple[int, int]:
    if not (parts := re.fullmatch(r"([1-9]|1[0-6])/(2|4|8|16)", text.strip())):
        raise ValueError(f"{text!r} is not a time signature such as 4/4, 3/4 or 6/8")
    return int(parts[1]), int(parts[2])


def channel_list(text: str) -> tuple[int, ...]:
    channels = tuple(map(within(1, 256), text.split(",")))
    if len(channels) > 8:
        raise ValueError(f"{text!r} names more than 8 channels")
    return channels


def port_name(text: str) -> str:
    if not 0 < len(text.encode()) <= 50 or ":" in text or not text.isprintable():
        raise ValueError(f"{text!r} is not a name of 1 to 50 letters without a colon")
    return text


def sink_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,49}", text):
        raise ValueError(f"{text!r} is not a name of up to 50 letters, digits, dots and dashes")
    return text
