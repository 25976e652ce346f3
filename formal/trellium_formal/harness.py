"""Properties around a block, in Amaranth, and the SymbiYosys run that checks them."""

import os
import re
import subprocess
import warnings
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from amaranth import Cat, Const, Fragment, Instance, Module, Mux, ResetSignal, Signal, Value
from amaranth.asserts import AnyConst, AnySeq, Initial
from amaranth.back import rtlil
from amaranth.hdl import Shape, ShapeCastable, UnusedElaboratable
from amaranth.lib import wiring

from trellium.pipeline import carry, cut, delay, gate, pick, wire
from trellium_soc.synthesis import yowasp

from .proof import PROVEN, ProfileProof, Proof, Verdict

# A block that a stub replaces is never elaborated.
warnings.simplefilter("ignore", UnusedElaboratable)

TIME_LIMIT_SECONDS = 900

# A number of items, and the items: side by side in a value, or as a function of their place.
Items = tuple[Any, Value | Callable[[Value], Value]]


class Stub(wiring.Component):
    """Another block's ports with nothing behind them. The harness gives it that block's contract."""

    def __init__(self, block: wiring.Component) -> None:
        self.reset = Signal()
        super().__init__(block.signature)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.d.comb += self.reset.eq(ResetSignal())
        return m


class Inside:
    """An elaborated block's own signals, by name, for the invariants that an induction needs."""

    def __init__(self, fragment: Fragment) -> None:
        self.fragment = fragment

    def __truediv__(self, name: str) -> Inside:
        return Inside(self.fragment.find_subfragment(name))

    def driven(self, domain: str | None = None) -> list[Signal]:
        """In the order that they were made, which for a delay line is from its input on."""
        statements = [
            s for name, block in self.fragment.statements.items() for s in block if domain in (None, name)
        ]
        signals = {signal.duid: signal for statement in statements for signal in statement._lhs_signals()}
        return [signals[duid] for duid in sorted(signals)]

    def registers(self, name: str) -> list[Signal]:
        return [signal for signal in self.driven("sync") if signal.name == name]

    def __getitem__(self, name: str) -> Signal:
        (signal,) = (signal for signal in self.driven() if signal.name == name)
        return signal

    def take_out(self, name: str) -> Any:
        """Removes a memory, and leaves its read ports for the harness to drive."""
        memory = self.fragment.find_subfragment(name)
        self.fragment.subfragments = [entry for entry in self.fragment.subfragments if entry[0] is not memory]
        return memory

    def in_state(self, *states: str) -> Value:
        machine = self["fsm_state"]
        numbers = {}
        with suppress(KeyError):
            for number in range(1 << len(machine)):
                numbers[machine.decoder(number).rpartition("/")[0]] = number
        return machine.matches(*(numbers[state] for state in states))


class Harness(Proof):
    """Proven by k-induction with k = `depth`, so for all time. Covers and counterexamples are looked for
    within `reach` cycles. Every register and memory starts with any value. The first cycle is a reset, and so
    may any later one be.
    """

    depth = 2
    reach = 12
    # The search passes over this many cycles, where a block always starts with a long walk.
    skip = 0
    # Solving each step afresh lets Boolector merge a pipeline with its formula before it searches.
    incremental = True

    @abstractmethod
    def state(self, m: Module) -> None:
        """Adds the block and the properties."""

    def build(self) -> Module:
        self.m = m = Module()
        # For statements that no enclosing `m.If` may touch.
        m.submodules.always = self.always = Module()
        self._subjects: list[Any] = []
        self._names: Counter[str] = Counter()
        first = wire(m, Initial(), "first")
        self._checking = ~first
        self._property("$assume", "reset first", ResetSignal(), first)
        self.narrow_search(~ResetSignal())
        self._age = Signal(8)
        m.d.sync += self._age.eq(self._age + (self._age != 255))
        self.state(m)
        return m

    def subjects(self) -> list[Any]:
        self.build()
        return self._subjects

    # Inputs

    def _unknown(self, shape: Any, source: Any) -> Any:
        signal = Signal(Shape.cast(shape).width)
        if len(signal):
            self.m.d.comb += signal.eq(source(len(signal)))
        return shape(signal) if isinstance(shape, ShapeCastable) else signal

    def free(self, shape: Any = 1) -> Any:
        """Any value, in each cycle."""
        return self._unknown(shape, AnySeq)

    def fixed(self, shape: Any = 1) -> Any:
        """Any value, but always the same."""
        return self._unknown(shape, AnyConst)

    def _free_ports(self, block: wiring.Component, flow: wiring.Flow) -> None:
        for _, member, port in block.signature.flatten(block):
            if member.flow == flow:
                self.m.d.comb += port.eq(self.free(len(Value.cast(port))))

    def add(self, block: wiring.Component, *proven_with_it: Any) -> Inside:
        """Adds the real block. Each input is free until it is assigned."""
        self._free_ports(block, wiring.In)
        self._subjects += [block, *proven_with_it]
        fragment = Fragment.get(block, None)
        self.m.submodules[self._unique(type(block).__name__)] = fragment
        return Inside(fragment)

    def stub(self, block: wiring.Component) -> Any:
        """What to put in a block's place. Each output is free until it is assigned."""
        stub = Stub(block)
        self._free_ports(stub, wiring.Out)
        return stub

    def keep_rom(self, inside: Inside, name: str) -> None:
        """Lets one of a block's memories have its contents."""
        rom = inside.take_out(name)
        assert not rom._write_ports
        rows = [Const(row, Shape.cast(rom._data.shape).width) for row in rom._data._init._raw]
        for port in rom._read_ports:
            self.always.d.comb += port._data.eq(carry(self.always, pick(rows, port._addr)))

    def follow(self, inside: Inside, name: str, address: Value) -> Signal:
        """The word at one address of a block's RAM, which then promises no more than an iCE40's. A read gives
        anything if it meets a write or is not enabled, as it does at any other address."""
        m, ram = self.always, inside.take_out(name)
        (write,) = ram._write_ports
        word = Signal(len(write._data), reset_less=True)
        enables = Cat(enable.replicate(len(word) // len(write._en)) for enable in write._en)
        written = wire(m, gate(write._addr == address, enables), "written")
        m.d.sync += word.eq((word & ~written) | (write._data & written))
        for port in ram._read_ports:
            sound = carry(m, port._en & (port._addr == address) & (written == 0))
            m.d.comb += port._data.eq(Mux(sound, word, self.free(len(word))))
        return word

    # Time

    def past(self, value: Any, cycles: int = 1) -> Any:
        """Zero until so many cycles after a reset. An enclosing `m.If` has no effect on it."""
        return delay(self.always, value, cycles, "past")

    def since_reset(self, cycles: int) -> Value:
        return self._age >= cycles

    # Properties, which hold where the enclosing `m.If`s do

    def _unique(self, name: str) -> str:
        name = re.sub(r"\W+", "_", name)
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name}_{self._names[name]}"

    def _property(self, cell: str, name: str, condition: Any, enable: Value) -> None:
        holds = Signal()
        active = Signal()
        self.m.d.comb += [holds.eq(Value.cast(condition).bool()), active.eq(enable)]
        self.m.submodules[self._unique(name)] = Instance(cell, i_A=holds, i_EN=active)

    def check(self, name: str, *conditions: Any) -> None:
        for condition in conditions:
            self._property("$assert", name, condition, self._checking)

    def assume(self, *conditions: Any) -> None:
        for condition in conditions:
            self._property("$assume", "assumption", condition, Const(1))

    def narrow_search(self, *conditions: Any) -> None:
        """Assumed only to find a cover or a counterexample sooner. No proof uses these."""
        for condition in conditions:
            self._property("$assume", "search", condition, self._checking)

    def cover(self, name: str, condition: Any) -> None:
        self._property("$cover", name, condition, self._checking)

    def holds_while_refused(self, stream: Any) -> Value:
        """The rule of a stream: what is offered stays until it is taken."""
        refused, payload = self.past(stream.valid & ~stream.ready), self.past(Value.cast(stream.payload))
        return ~refused | (stream.valid & (Value.cast(stream.payload) == payload))

    def conserves(
        self, width: int, capacity: int, entering: Items, held: Sequence[Items], leaving: Items
    ) -> None:
        """Items leave as they entered: none lost, repeated, changed or out of turn.

        Any one item is followed through. `held` says where the items inside are, oldest first; it only helps
        the induction, since a wrong one fails the proof.
        """
        m = self.m

        def item(items: Items, place: Value) -> Value:
            if callable(items[1]):
                return items[1](place)
            value = Value.cast(items[1])
            return value.bit_select(place, 1) if width == 1 else pick(cut(value, width), place)

        def find(parts: Sequence[Items], place: Value) -> Value:
            if len(parts) == 1:
                return item(parts[0], place)
            rest = wire(m, (place - parts[0][0])[: len(place)])
            return Mux(place < parts[0][0], item(parts[0], place), find(parts[1:], rest))

        size = range(2 * capacity + 1)
        inside = Signal(size)
        ahead = Signal(size)
        following = Signal()
        followed = Signal(width)
        chosen = self.free(size)
        starts = ~following & (chosen < entering[0])
        place = wire(m, Mux(following, ahead, inside + chosen)[: len(ahead)], "place")
        value = wire(m, Mux(following, followed, item(entering, chosen)), "value")
        leaves = (following | starts) & (place < leaving[0])
        m.d.sync += [
            inside.eq(inside + entering[0] - leaving[0]),
            following.eq((following | starts) & ~leaves),
            ahead.eq(place - leaving[0]),
            followed.eq(value),
        ]
        self.check("nothing leaves that did not enter", leaving[0] <= inside + entering[0])
        self.check("nothing is lost", inside == sum(count for count, _ in held), inside <= capacity)
        with m.If(following):
            self.check("an item inside is intact", ahead < inside, find(held, ahead) == followed)
        with m.If(leaves):
            self.check("an item leaves unchanged and in its turn", item(leaving, place) == value)
        self.cover("an item that waited leaves", leaves & following)

    # Running

    def prove(self, folder: Path) -> Verdict:
        self._write(folder)
        verdict = self._run(folder, "prove")
        if verdict.outcome == "undecided":
            # A failed induction starts from a state that may be unreachable, so it refutes nothing.
            bounded = self._run(folder, "bmc")
            return bounded if bounded.outcome == "refuted" else verdict
        if verdict == PROVEN and (covers := self._run(folder, "cover")) != PROVEN:
            return Verdict("undecided", f"a cover is not reached: {covers.detail}")
        return verdict

    def refute(self, folder: Path) -> Verdict:
        self._write(folder)
        return self._run(folder, "bmc")

    def _write(self, folder: Path) -> None:
        design = rtlil.convert(self.build(), ports=[], name="top")
        if "$cover" not in design:
            raise ValueError(f"{self.name} has no cover")
        (folder / "design.il").write_text(design)
        (folder / "proof.sby").write_text("\n".join(self._script()) + "\n")
        (folder / "boolector").symlink_to(yowasp("boolector"))

    def _script(self) -> Iterator[str]:
        depths = {"prove": self.depth, "cover": self.reach, "bmc": self.reach}
        yield from ("[tasks]", *depths, "[options]", f"timeout {TIME_LIMIT_SECONDS}")
        for mode, depth in depths.items():
            yield from (f"{mode}: mode {mode}", f"{mode}: depth {depth}")
        yield from (f"{mode}: skip {self.skip}" for mode in ("cover", "bmc") if self.skip)
        engine = "smtbmc boolector" if self.incremental else "smtbmc boolector -- --noincr"
        yield from ("[engines]", engine, "[files]", "design.il", "[script]", "read_rtlil design.il")
        # Amaranth escapes an instance's type, which hides Yosys's own cells. Instances are used for their
        # names.
        yield from (f"chtype -map \\{cell} {cell}" for cell in ("$assert", "$assume", "$cover"))
        yield from (
            "proc -norom",
            "setattr -unset init",
            "delete t:$meminit_v2",
            "cover: chformal -assert -remove",
        )
        yield "prove: delete top/c:search*"
        yield "prep -flatten -top top"

    def _run(self, folder: Path, mode: str) -> Verdict:
        tools = {"--yosys": "yosys", "--smtbmc": "yosys-smtbmc", "--witness": "yosys-witness"}
        options = [part for option, tool in tools.items() for part in (option, tool_command(tool))]
        path = os.pathsep.join([str(folder), str(yowasp("yosys").parent), os.environ["PATH"]])
        command = [str(yowasp("sby")), *options, "-f", "proof.sby", mode]
        log = subprocess.run(
            command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
        ).stdout
        (folder / f"{mode}.log").write_text(log)
        if "DONE (PASS" in log:
            return PROVEN
        names = re.findall(r"(?:Assert failed in top:|Unreached cover statement at top:) (\S+)", log)
        detail = (
            ", ".join(dict.fromkeys(name.replace("_", " ") for name in names)) or f"see {folder / mode}.log"
        )
        traces = sorted((folder / f"proof_{mode}" / "engine_0").glob("trace*.vcd"))
        trace = str(traces[0]) if traces else None
        if "DONE (FAIL" in log and mode != "cover" and trace:
            return Verdict("refuted", detail, trace)
        return Verdict(
            "undecided", f"the induction fails: {detail}" if "DONE (UNKNOWN" in log else detail, trace
        )


class ProfileHarness(Harness, ProfileProof):
    """Properties around a block as one profile has it."""


def tool_command(tool: str) -> str:
    """SymbiYosys puts these in shell commands unquoted, so they are found on the PATH, not named by it."""
    return yowasp(tool).name
