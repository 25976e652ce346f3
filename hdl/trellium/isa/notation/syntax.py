"""From text to statements."""

import re
from dataclasses import dataclass
from difflib import get_close_matches

from ..table import ProgramError

NUMBER = r"0x[0-9a-f]+|\d+"
LABEL = re.compile(r"(\w+)\s*:\s*(.*)")
ARGUMENTS = r"\( (?P<arguments>[^()]*) \)"
ELEMENT = rf"\( (?:poly =)? (?P<poly>\d+) \) \[ (?P<index>{NUMBER}|c0|c1) \]"
# A space in a pattern stands for any amount of white space, or none.
FORMS = {
    "set_counter": rf"(?P<counter>c0|c1) = (?:(?P=counter) (?P<sign>[-+]))? (?P<value>{NUMBER})",
    "set_register": rf"(?P<register>reg|tmp) = (?P<value>{NUMBER}|reg|tmp)",
    "operate": r"tmp = tmp \(? (?P<op>[a-z]+|[-+*&|^]|<<|>>) \)? reg",
    "read_element": rf"reg = {ELEMENT}",
    "write_element": rf"{ELEMENT} = reg",
    "compare": rf"flag = compare \( (?P<register>reg|tmp|c0|c1) , (?P<value>{NUMBER}) \)",
    "branch": r"if \( flag (?P<relation>==|!=) (?P<value>[-+]?[01]) \) goto (?P<label>\w+)",
    "digest": r"(?P<seeds>r0|r1|r0 \|\| r1) = sha3_(?P<bits>256|512)_digest",
    "cdt": rf"cdt = (?P<entries>(?:{NUMBER})(?: , (?:{NUMBER}))*)",
    "call": rf"(?:(?P<result>reg|flag) =)? (?P<name>\w+) (?:{ARGUMENTS})?",
}
PATTERNS = {name: re.compile(form.replace(" ", r"\s*"), re.IGNORECASE) for name, form in FORMS.items()}

_SAMPLER = "prng seed c0? c1?"
# Each call's arguments, and the register that it sets. One that ends in ? may be left out.
CALLS = {
    "config": ("n q", None),
    "clock_config": ("keccak ntt sampler", None),
    "output": ("poly", None),
    "max_elems": ("poly", "reg"),
    "sum_elems": ("poly", "reg"),
    "transform": ("mode poly_dst poly_src", None),
    "mult_psi": ("poly", None),
    "mult_psi_inv": ("poly", None),
    "bin_sample": (f"{_SAMPLER} k poly", None),
    "cdt_sample": (f"{_SAMPLER} r s poly", None),
    "rej_sample": (f"{_SAMPLER} poly", None),
    "uni_sample": (f"{_SAMPLER} eta bitlen poly", None),
    "tri_sample_1": (f"{_SAMPLER} m poly", None),
    "tri_sample_2": (f"{_SAMPLER} m0 m1 poly", None),
    "tri_sample_3": (f"{_SAMPLER} rho poly", None),
    "init": ("poly", None),
    "poly_copy": ("poly_dst poly_src", None),
    "poly_op": ("op poly_dst poly_src", None),
    "shift_poly": ("ring poly_dst poly_src", None),
    "eq_check": ("poly other", "flag"),
    "inf_norm_check": ("poly bound", "flag"),
    "sha3_init": ("", None),
    "sha3_256_absorb": ("source", None),
    "sha3_512_absorb": ("source", None),
}
# The paper names these `poly` too.
ALSO_POLY = ("other", "source")


class NotationError(ProgramError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


@dataclass(frozen=True)
class Statement:
    """`name` is a call, another form, or `label`. Arguments are in lower case."""

    line: int
    name: str
    arguments: dict[str, str]


def number(text: str) -> int:
    if not re.fullmatch(NUMBER, text):
        raise ProgramError(f"{text!r} is not a number")
    return int(text, 16 if text.startswith("0x") else 10)


def _arguments(name: str, text: str) -> dict[str, str]:
    """They may have names, or come in the paper's order without."""
    wanted = [word.rstrip("?") for word in CALLS[name][0].split()]
    given: dict[str, str] = {}
    for place, item in enumerate(filter(None, ("".join(item.split()) for item in text.split(",")))):
        key, _, value = item.rpartition("=")
        in_turn = wanted[place] if place < len(wanted) else "further argument"
        key = in_turn if not key or (key == "poly" and in_turn in ALSO_POLY) else key
        if key not in wanted or key in given:
            raise ProgramError(
                f"{name} takes {', '.join(wanted) or 'nothing'}, and no {'second ' * (key in given)}{key}"
            )
        given[key] = value
    if missing := [word for word in CALLS[name][0].split() if word not in given and not word.endswith("?")]:
        raise ProgramError(f"{name} needs {', '.join(missing)}")
    return given


def _statement(line: int, text: str) -> Statement:
    name, found = next(
        ((name, found) for name, form in PATTERNS.items() if (found := form.fullmatch(text))), ("", None)
    )
    if not found:
        raise ProgramError(f"{text!r} is no statement of the notation")
    parts = found.groupdict("")
    if name != "call":
        return Statement(line, name, parts)
    if (name := parts["name"]) not in CALLS:
        guesses = get_close_matches(name, CALLS, 1)
        raise ProgramError(
            f"there is no instruction {name}" + "".join(f"; did you mean {x}?" for x in guesses)
        )
    if (result := CALLS[name][1]) != (parts["result"] or None):
        raise ProgramError(f"{name} is written `{f'{result} = ' if result else ''}{name} (...)`")
    return Statement(line, name, _arguments(name, parts["arguments"]))


def parse(text: str) -> list[Statement]:
    statements = []
    for line, whole in enumerate(text.splitlines(), 1):
        code = " ".join(whole.partition("#")[0].lower().split())
        if labelled := LABEL.fullmatch(code):
            statements.append(Statement(line, "label", {"label": labelled[1]}))
            code = labelled[2]
        try:
            statements += [_statement(line, code)] if code else []
        except ProgramError as error:
            raise NotationError(line, str(error)) from error
    return statements
