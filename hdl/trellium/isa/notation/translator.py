"""What each statement means."""

from collections.abc import Callable
from fractions import Fraction

from ...spec import keccak
from ..builder import Bitwise, Bytes, Hash, Index, Nonce, Operator, Poly, Program
from ..graph import Block
from ..profile import WORD_BITS
from ..table import Accumulate, ProgramError
from .state import COUNTER_BITS, COUNTERS, SEED_BYTES, SEEDS, State, bounded, choose
from .syntax import NotationError, Statement, number, parse

PRNGS = {"shake-128": keccak.SHAKE128, "shake-256": keccak.SHAKE256}
DIGESTS = {"256": keccak.SHA3_256, "512": keccak.SHA3_512}
OPERATORS = {
    spelling: operator
    for operator, spellings in {
        Operator.ADD: ("add", "+"),
        Operator.SUBTRACT: ("sub", "-"),
        Operator.MULTIPLY: ("mul", "*"),
        Operator.AND: ("and", "&"),
        Operator.OR: ("or", "|"),
        Operator.XOR: ("xor", "^"),
        Operator.RIGHT: ("rshift", ">>"),
        Operator.LEFT: ("lshift", "<<"),
    }.items()
    for spelling in spellings
}
# The largest factor of the paper's Table 3.
MAX_MULTIPLE = 11
SHIFT_BITS = 5


class Translator(State):
    """Each statement is the method `_do_` + its name."""

    def __init__(self, p: Program, statements: list[Statement]) -> None:
        super().__init__(p, statements)
        self.failed = p.flag()
        self.table: list[int] = []
        # What the open SHA-3 message has absorbed, and for which digest.
        self.absorbed: list[tuple[str, Bytes]] | None = None
        self.known_reg: int | None = 0

    def translate(self) -> None:
        if not self.statements or self.statements[0].name != "config":
            raise NotationError(
                self.statements[0].line if self.statements else 1, "a program starts with `config`"
            )
        for each in self.statements:
            try:
                getattr(self, f"_do_{each.name}")(**each.arguments)
            except ProgramError as error:
                raise NotationError(each.line, str(error)) from error
        self.write_outputs()

    def _do_config(self, n: str, q: str) -> None:
        if self.p.layouts:
            raise ProgramError("a program has one `config`")
        self.configure(number(n), number(q))

    def _do_clock_config(self, **gates: str) -> None:
        """An idle unit does not toggle in any case."""
        for gate in gates.values():
            choose(gate, dict.fromkeys(("gate", "ungate")))

    def _do_output(self, poly: str) -> None:
        self.shown.append(number(poly))

    # Registers and branches

    def _do_set_counter(self, counter: str, sign: str, value: str) -> None:
        amount = bounded(value, COUNTER_BITS)
        self.set_counter(counter, self.counters[counter] + int(f"{sign}{amount}") if sign else amount)

    def _do_set_register(self, register: str, value: str) -> None:
        source = self.registers.get(value) or bounded(value, WORD_BITS)
        self.p.compute(self.registers[register], Operator.MOVE, source)
        if register == "reg":
            self.known_reg = source if isinstance(source, int) else None

    def _do_operate(self, op: str) -> None:
        self.p.compute(self.registers["tmp"], choose(op, OPERATORS), self.registers["reg"])

    def _index(self, index: str) -> int | Index:
        return self.counters[index] if index in COUNTERS else number(index)

    def _do_read_element(self, poly: str, index: str) -> None:
        self.p.coefficient(self.read(poly), self._index(index), into=self.registers["reg"])
        self.known_reg = None

    def _do_write_element(self, poly: str, index: str) -> None:
        self.p.set_coefficient(self.read(poly), self._index(index), self.registers["reg"])
        self.written.add(number(poly))

    def _do_max_elems(self, poly: str) -> None:
        self.p.largest_magnitude(self.read(poly), into=self.registers["reg"])
        self.known_reg = None

    def _do_sum_elems(self, poly: str) -> None:
        self.p.total(self.read(poly), into=self.registers["reg"])
        self.known_reg = None

    def _do_compare(self, register: str, value: str) -> None:
        p, flag, limit = self.p, self.registers["flag"], bounded(value, WORD_BITS)
        p.compute(p.compute(flag, Operator.MOVE, limit), Operator.LESS, self.copy(register))
        p.compute(flag, Operator.SUBTRACT, p.compute(self.spare, Operator.LESS, limit))

    def _do_inf_norm_check(self, poly: str, bound: str) -> None:
        self._set_flag_if_within(self.read(poly), number(bound))

    def _do_eq_check(self, poly: str, other: str) -> None:
        self._set_flag_if_within(self.read(poly) - self.read(other), 0)

    def _set_flag_if_within(self, f: Poly, bound: int) -> None:
        p, flag = self.p, self.registers["flag"]
        p.compute(flag, Operator.MOVE, 0)
        if bound < p.q // 2:
            p.below(f, bound + 1, otherwise=self.failed)
        p.jump(beyond := Block(), self.failed)
        p.compute(flag, Operator.MOVE, 1)
        p.label(beyond)

    def _leave_straight_line(self) -> None:
        if self.absorbed is not None:
            raise ProgramError("no label or branch may come between `sha3_init` and its digest")

    def _do_label(self, label: str) -> None:
        self._leave_straight_line()
        if self.labels[label] in self.p.blocks:
            raise ProgramError(f"there are two labels {label}")
        self.p.label(self.labels[label])
        self.known_reg = None

    def _do_branch(self, relation: str, value: str, label: str) -> None:
        self._leave_straight_line()
        if label not in self.labels:
            raise ProgramError(f"there is no label {label}")
        p, difference = self.p, self.p.compute(self.copy("flag"), Operator.XOR, int(value))
        p.compute(
            difference, *((Operator.LESS, 1) if relation == "==" else (Operator.OR, 0)), nonzero=self.failed
        )
        p.jump(self.labels[label], self.failed)

    # Polynomials

    def _do_transform(self, mode: str, poly_dst: str, poly_src: str) -> None:
        """DIF takes natural order to bit-reversed, and DIT back. Neither divides by n."""
        p, f = self.p, self.read(poly_src)
        modes: dict[str, Callable[[], Poly]] = {
            "dif_ntt": lambda: p.ntt(f),
            "dit_intt": lambda: p.intt(f) * p.n,
            "dit_ntt": lambda: p.reverse_order(p.ntt(p.reverse_order(f))),
            "dif_intt": lambda: p.reverse_order(p.intt(p.reverse_order(f))) * p.n,
        }
        self.write(poly_dst, choose(mode, modes)())

    def _times_powers(self, poly: str, direction: int, factor: int) -> None:
        p, psi = self.p, self.ring.zeta or 1
        powers = p.polynomial([factor * pow(psi, direction * i, p.q) for i in range(p.n)])
        self.write(poly, p.multiply(powers, self.read(poly)))

    def _do_mult_psi(self, poly: str) -> None:
        self._times_powers(poly, 1, 1)

    def _do_mult_psi_inv(self, poly: str) -> None:
        self._times_powers(poly, -1, pow(self.p.n, -1, self.p.q))

    def _do_init(self, poly: str) -> None:
        self.write(poly, self.p.filled(0))

    def _do_poly_copy(self, poly_dst: str, poly_src: str) -> None:
        self.write(poly_dst, self.read(poly_src) * 1)

    def _do_shift_poly(self, ring: str, poly_dst: str, poly_src: str) -> None:
        cyclic = choose(ring, {"x^n+1": False, "x^n-1": True})
        self.write(poly_dst, self.p.times_x(self.read(poly_src), cyclic=cyclic))

    def _do_poly_op(self, op: str, poly_dst: str, poly_src: str) -> None:
        p, f, reg = self.p, self.read(poly_src), self.registers["reg"]
        operations: dict[str, Callable[[], Poly]] = {
            "add": lambda: f + self.read(poly_dst),
            "sub": lambda: f - self.read(poly_dst),
            "mul": lambda: p.multiply(f, self.read(poly_dst)),
            "bitrev": lambda: p.reverse_order(f),
            "const_add": lambda: p.offset(f, reg),
            "const_sub": lambda: p.offset(f, reg, Accumulate.SUBTRACT),
            "const_mul": lambda: p.scale(f, reg),
            "const_and": lambda: p.bitwise(f, Bitwise.AND, reg),
            "const_or": lambda: p.bitwise(f, Bitwise.OR, reg),
            "const_xor": lambda: p.bitwise(f, Bitwise.XOR, reg),
            "const_rshift": lambda: self._shifted(f, lambda g, amount: p.bits(g, min(amount, WORD_BITS))),
            "const_lshift": lambda: self._shifted(f, lambda g, amount: g * (1 << amount)),
        }
        self.write(poly_dst, choose(op, operations)())

    def _shifted(self, f: Poly, shift: Callable[[Poly, int], Poly]) -> Poly:
        """By the low bits of `reg`. Where that is not known beforehand, each bit chooses a shift or none."""
        p = self.p
        if self.known_reg is not None:
            return shift(f, self.known_reg % (1 << SHIFT_BITS))
        for bit in range(SHIFT_BITS):
            change = shift(f, 1 << bit) - f
            f = p.scale(
                change, p.compute(p.compute(self.copy("reg"), Operator.RIGHT, bit), Operator.AND, 1), plus=f
            )
        return f

    # Sampling and hashing

    def _source(self, prng: str, seed: str, c0: str = "c0", c1: str = "c1") -> Hash:
        """The seed, then each counter in two bytes, low first. A number sets its counter."""
        for name, value in zip(COUNTERS, (c0, c1), strict=True):
            if value != name:
                self.set_counter(name, bounded(value, COUNTER_BITS))
        nonces = (Nonce(self.counters[name], COUNTER_BITS // 8) for name in COUNTERS)
        function, message = choose(prng, PRNGS), choose(seed, dict.fromkeys(SEEDS) | self.seeds)
        assert message is not None
        return self.p.hash(function, message, *nonces)

    def _do_bin_sample(self, k: str, poly: str, **source: str) -> None:
        self.write(poly, self.p.binomial(self._source(**source), number(k)))

    def _do_cdt(self, entries: str) -> None:
        self.table = [number(entry.strip()) for entry in entries.split(",")]

    def _do_cdt_sample(self, r: str, s: str, poly: str, **source: str) -> None:
        if len(self.table) < number(s):
            raise ProgramError(f"s is {s}, and `cdt = ...` has given {len(self.table)} entries")
        self.write(poly, self.p.gaussian(self._source(**source), self.table[: number(s)], bounded(r, 8)))

    def _do_rej_sample(self, poly: str, **source: str) -> None:
        bounds = range(self.p.q, min((MAX_MULTIPLE + 1) * self.p.q, 1 << WORD_BITS), self.p.q)
        bound = max(bounds, key=lambda bound: Fraction(bound, 1 << (bound - 1).bit_length()))
        self.write(poly, self.p.uniform(self._source(**source), (bound - 1).bit_length(), bound=bound))

    def _do_uni_sample(self, eta: str, bitlen: str, poly: str, **source: str) -> None:
        self.write(poly, self.p.bounded(self._source(**source), number(eta), bounded(bitlen, SHIFT_BITS)))

    def _do_tri_sample_1(self, m: str, poly: str, **source: str) -> None:
        self.write(poly, self.p.fixed_weight(self._source(**source), weight=number(m)))

    def _do_tri_sample_2(self, m0: str, m1: str, poly: str, **source: str) -> None:
        first = self._source(**source)
        second = self._source(source["prng"], source["seed"]).absorb(b"\1")
        self.write(poly, self.p.fixed_counts(first, second, plus=number(m0), minus=number(m1)))

    def _do_tri_sample_3(self, rho: str, poly: str, **source: str) -> None:
        bits = choose(rho, {f"1/{1 << k}": k + 1 for k in range(1, 8)})
        self.write(poly, self.p.sparse(self._source(**source), bits))

    def _do_sha3_init(self) -> None:
        self.absorbed = []

    def _absorb(self, bits: str, source: str) -> None:
        """The sponge is wanted for samplers meanwhile, so the message waits for its digest."""
        if self.absorbed is None:
            raise ProgramError("`sha3_init` comes before an absorb")
        p = self.p
        self.absorbed.append(
            (
                bits,
                self.seeds[source]
                if source in SEEDS
                else p.encode(self.read(source), (p.q - 1).bit_length()),
            )
        )

    def _do_sha3_256_absorb(self, source: str) -> None:
        self._absorb("256", source)

    def _do_sha3_512_absorb(self, source: str) -> None:
        self._absorb("512", source)

    def _do_digest(self, seeds: str, bits: str) -> None:
        names = [name for name in SEEDS if name in seeds]
        if self.absorbed is None or {kind for kind, _ in self.absorbed} - {bits}:
            raise ProgramError(f"sha3_{bits}_digest follows `sha3_init`, and only sha3_{bits}_absorb")
        if 8 * SEED_BYTES * len(names) != int(bits):
            raise ProgramError(f"a digest of {bits} bits does not fit {seeds}")
        digest, self.absorbed = self.p.hash(DIGESTS[bits], [part for _, part in self.absorbed]), None
        for name in names:
            digest.read_into(self.seeds[name])


def translate(p: Program, text: str) -> State:
    """Gives the text to the builder. A mistake is a `NotationError`, which has its line."""
    (translator := Translator(p, parse(text))).translate()
    return translator
