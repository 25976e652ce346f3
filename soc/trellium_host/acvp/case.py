"""One test case: its checked fields, and the question that it asks."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from trellium.isa.profile import Profile
from trellium.isa.registers import Status

from ..calls import Call
from ..device import Device
from ..errors import InputError
from .vector_set import Json

MAX_FIELD_BYTES = 64 << 10
REFUSALS = (Status.BAD_LENGTH, Status.BAD_PUBLIC_KEY, Status.BAD_PRIVATE_KEY, Status.BAD_SIGNATURE)

Question = Callable[[Device], Json]
Readers = dict[tuple[str, str], Callable[["Case"], Question]]


@dataclass(frozen=True)
class Case:
    """`fields` has those of the group and the vector set too."""

    fields: Json
    profile: Profile

    def error(self, cause: str) -> InputError:
        return InputError(f"tcId {self.fields['tcId']!r}: {cause}")

    def _field(self, name: str, kind: type, wanted: str, default: Any = None) -> Any:
        value = self.fields.get(name, default)
        if type(value) is not kind:
            raise self.error(f"{name} is {f'not {wanted}' if name in self.fields else 'missing'}")
        return value

    def text(self, name: str, default: str | None = None) -> str:
        return self._field(name, str, "text", default)

    def flag(self, name: str, default: bool | None = None) -> bool:
        return self._field(name, bool, "true or false", default)

    def choice(self, name: str, known: Collection[str], default: str | None = None) -> str:
        if (value := self.text(name, default)) not in known:
            raise self.error(f"the {name} {value!r} is not supported")
        return value

    def bounded(
        self, name: str, value: bytes, length: int | None = None, most: int = MAX_FIELD_BYTES
    ) -> bytes:
        if len(value) > most or length not in (None, len(value)):
            raise self.error(f"{name} has {len(value):,} bytes; it needs {length or f'at most {most:,}'}")
        return value

    def hex(
        self, name: str, length: int | None = None, most: int = MAX_FIELD_BYTES, default: str | None = None
    ) -> bytes:
        try:
            return self.bounded(
                name, bytes.fromhex(self._field(name, str, "hexadecimal", default)), length, most
            )
        except ValueError as error:
            raise self.error(f"{name} is not hexadecimal") from error

    def whole_bytes(self, name: str, least: int = 0) -> int:
        """A length that the prompt gives in bits."""
        bits = self._field(name, int, "a number")
        if bits % 8:
            raise self.error(f"{name} is {bits} bits, and lengths that are not whole bytes are not supported")
        if not least <= bits // 8 <= MAX_FIELD_BYTES:
            raise self.error(
                f"{name} is {bits:,} bits; it must be from {8 * least} to {8 * MAX_FIELD_BYTES:,}"
            )
        return bits // 8

    def ask(self, call: Call, *names: str, **more: Any) -> Question:
        """The answer has the call's outputs under these names."""

        def answer(device: Device) -> Json:
            result = device.call(call)
            if result.status in REFUSALS:
                raise self.error(result.status.meaning)
            return {
                name: value.hex().upper() for name, value in zip(names, result.checked(), strict=True)
            } | more

        return answer


def ask_whether_passes(call: Call) -> Question:
    def answer(device: Device) -> Json:
        result = device.call(call)
        return {"testPassed": result.status not in REFUSALS and result.checked() == ()}

    return answer
