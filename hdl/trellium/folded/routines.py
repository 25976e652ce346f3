"""What the folded lane does in each cycle, for each instruction that walks a polynomial.

A routine is written for one coefficient, or one butterfly, a step a cycle. Folding it to its period makes
several run at once, each `lag` behind the newest.
"""

from dataclasses import dataclass
from enum import Enum
from typing import Any

from amaranth.lib import data

STEPS = 8
# The step of every routine that flushes the lane's registers with zeros.
IDLE = STEPS - 1
MAX_LAG = 2


class Slot(Enum):
    SOURCE = 0  # a, or what a transform's layer reads
    B = 1
    C = 2
    TARGET = 3  # d, or what a layer writes


class Row(Enum):
    """Which coefficient, for number j of the walk."""

    SAME = 0
    SWAPPED = 1  # the other of j's pair
    SPREAD = 2  # as the instruction's `spread` says
    UPPER = 3  # j + n / 2
    EVEN = 4  # of word 2j
    ODD = 5  # of word 2j + 1


class Constant(Enum):
    ZERO = 0
    ONE = 1
    RECIPROCAL = 2
    MINUS_Q = 3
    POWER = 4  # what a `shift` multiplies by, to divide by its `amount`
    TWIDDLE = 5


class Test(Enum):
    """What is made of the sum. `noted` is a register of one bit."""

    NONE = 0
    REDUCED = 1  # fail if q was taken off
    BELOW = 2  # keep the coefficient only if r < u
    REACHES = 3  # note whether r >= u
    EXCEEDS = 4  # note whether r > u
    WITHIN = 5  # fail if noted, and u + r <= q
    INSIDE = 6  # fail if noted, and u + r < q
    HINT = 7  # note the hint's bit of the word that was read


# A register that is loaded takes the OR of its sources, and so 0 with none.
SOURCES = {
    "u": ("data", "value", "eta"),
    "r": ("data", "product", "sum", "ones", "small", "hinted"),
    "a": ("data", "sum", "leading", "low", "quotient"),
    "b": ("data", "value"),
    "c": ("product", "half_q", "below_q", "half", "carry"),
}
LANE_CONTROL = data.StructLayout(
    {f"{register}_{source}": 1 for register, sources in SOURCES.items() for source in sources}
    # `b` and `c` are loaded together. `wrap` clears r if the sum is 0.
    | dict.fromkeys(("load_u", "load_r", "load_a", "load_b", "load_p", "wrap"), 1)
    # The sum is r, or with `use_u` it is u + r. `signed` subtracts if the instruction does.
    | dict.fromkeys(("use_u", "subtract", "signed", "halve"), 1)
    # The constant is looked up now, and ORed into `b` if that is loaded in the next step.
    | {"test": Test, "constant": Constant}
)
CONTROL = data.StructLayout(
    {
        "lane": LANE_CONTROL,
        "slot": Slot,
        "row": Row,
        "write": 1,
        "lag": range(MAX_LAG + 1),
        # The step lasts until a field's bits have moved into r, or out of it.
        "field": 1,
        "last": 1,
    }
)

Step = dict[str, Any]


@dataclass(frozen=True)
class Routine:
    steps: list[Step]
    period: int

    def folded(self) -> list[Step]:
        """The `period` steps that repeat. Only a memory access needs to know its lag."""
        folded: list[Step] = [{} for _ in range(self.period)]
        for time, step in enumerate(self.steps):
            lag, phase = divmod(time, self.period)
            for name, value in (step | ({"lag": lag} if "slot" in step else {})).items():
                merged = folded[phase - (name == "constant")]
                assert name not in merged and lag <= MAX_LAG, f"step {time} collides in {name}"
                merged[name] = value
        folded[-1]["last"] = 1
        return folded


def load(**sources: Any) -> Step:
    """A source is a name from `SOURCES`, a `Constant` for `b`, or None for 0."""
    step: Step = {}
    for register, source in sources.items():
        step["load_b" if register == "c" else f"load_{register}"] = 1
        if isinstance(source, Constant):
            step["constant"] = source
        elif source is not None:
            step[f"{register}_{source}"] = 1
    return step


def read(slot: Slot, row: Row = Row.SAME) -> Step:
    """The word is `data` in the next step."""
    return {"slot": slot, "row": row}


def write(row: Row = Row.SAME) -> Step:
    return read(Slot.TARGET, row) | {"write": 1}


def test(kind: Test) -> Step:
    return {"test": kind}


# What the adder makes, where it is not just r, reduced.
ALONE: Step = {"use_u": 0}
PLUS: Step = {"use_u": 1}
MINUS = PLUS | {"subtract": 1}
SIGNED = PLUS | {"signed": 1}
KEEP_PRODUCT = load(p=None)
FIELD: Step = {"field": 1}

# Barrett's method, from a * b + c to a remainder below 2q in p. The quotient's estimate stays in `a`.
BARRETT = [
    KEEP_PRODUCT | load(a="leading", b=Constant.RECIPROCAL),
    load(a="quotient", b=Constant.MINUS_Q, c="product"),
    KEEP_PRODUCT,
]
REDUCE = ALONE | load(r="sum")


def _accumulating(first: Step, second: Step) -> Routine:
    """c ± a * b, where the first two steps fetch `a` and load `b`."""
    steps = [first, second, load(a="data"), *BARRETT, {}, read(Slot.C) | load(r="product")]
    return Routine([*steps, REDUCE | load(u="data"), {}, SIGNED | write()], 4)


def _pre_added(b: Any, c: str | None) -> list[Step]:
    """Starts (a ± c) * b, with a bias."""
    operands = [read(Slot.SOURCE), read(Slot.C) | load(u="data"), load(r="data")]
    return [*operands, SIGNED | load(a="sum", b=b, c=c)]


# Follows `BARRETT`, and leaves the exact quotient in p.
QUOTIENT = [load(r="product"), ALONE | load(b=Constant.ONE, c="carry"), KEEP_PRODUCT]


def _serial(*steps: Step) -> Routine:
    return Routine(list(steps), len(steps))


ROUTINES = {
    "ntt": Routine(
        [
            {},
            read(Slot.SOURCE, Row.UPPER),
            load(a="data", b=Constant.TWIDDLE),
            *BARRETT,
            {},
            load(r="product"),
            REDUCE | read(Slot.SOURCE),
            load(u="data"),
            PLUS | write(Row.EVEN),
            MINUS | write(Row.ODD),
        ],
        4,
    ),
    "intt": Routine(
        [
            read(Slot.SOURCE, Row.EVEN),
            read(Slot.SOURCE, Row.ODD) | load(u="data"),
            load(r="data"),
            PLUS | {"halve": 1} | write(),
            MINUS | load(a="sum", b=Constant.TWIDDLE),
            *BARRETT,
            {},
            load(r="product"),
            ALONE | write(Row.UPPER),
        ],
        4,
    ),
    "multiply": _accumulating(read(Slot.B, Row.SPREAD), read(Slot.SOURCE) | load(b="data")),
    "scale": _accumulating({}, read(Slot.SOURCE) | load(b="value")),
    "twist": _accumulating({}, read(Slot.SOURCE, Row.SWAPPED) | load(b=Constant.TWIDDLE)),
    "divide": Routine(
        [
            *_pre_added("value", "half_q"),
            *BARRETT,
            *QUOTIENT,
            load(r="product", u="value"),
            MINUS | {"wrap": 1},
            ALONE | write(),
        ],
        7,
    ),
    "hint": Routine(
        [
            read(Slot.SOURCE),
            load(a="data", b="value", c="below_q"),
            *BARRETT,
            *QUOTIENT[:-1],
            QUOTIENT[-1] | read(Slot.C),
            load(r="product") | test(Test.HINT),
            load(r="hinted"),
            ALONE | write(),
        ],
        6,
    ),
    "shift": Routine(
        [
            *_pre_added("value", None),
            load(a="low", b=Constant.POWER, c="half"),
            load(a="quotient", b=Constant.ONE),
            KEEP_PRODUCT,
            {},
            {},
            load(r="product"),
            ALONE | write(),
        ],
        4,
    ),
    "limit": Routine(
        [
            read(Slot.C),
            read(Slot.SOURCE) | load(u="data"),
            load(r="data"),
            SIGNED | write() | load(r="sum", u="value"),
            MINUS | test(Test.REACHES),
            PLUS | test(Test.WITHIN),
        ],
        4,
    ),
    "encode": _serial(read(Slot.TARGET), load(r="data"), FIELD),
    "encode centred": _serial(read(Slot.TARGET), load(r="data", u="value"), MINUS | load(r="sum"), FIELD),
    # One for each `Map`. They find r at 0, and leave it so.
    "REDUCE": _serial(FIELD, ALONE | write() | test(Test.REDUCED) | load(r=None)),
    "REJECT": _serial(FIELD | load(u="value"), MINUS | test(Test.BELOW), ALONE | write() | load(r=None)),
    "BINOMIAL": _serial(FIELD, load(r="ones", u="eta"), MINUS | write() | load(r=None)),
    "CENTRE": _serial(
        FIELD | load(u="value"),
        MINUS | write() | test(Test.EXCEEDS) | load(r="sum"),
        PLUS | test(Test.INSIDE) | load(r=None),
    ),
    "SMALL": _serial(FIELD, load(r="small", u="value"), MINUS | write() | load(r=None)),
}


def control_words() -> list[dict[str, Any]]:
    """The control ROM: `STEPS` words for each routine."""
    idle = load(u=None, r=None, a=None, b=None, p=None)
    words = []
    for routine in ROUTINES.values():
        for step in (routine.folded() + [idle] * STEPS)[:STEPS]:
            lane = {name: value for name, value in step.items() if name in LANE_CONTROL.members}
            words.append({"lane": lane} | {name: value for name, value in step.items() if name not in lane})
    return words
