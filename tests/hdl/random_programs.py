"""Random instruction streams on a few slots and scratch words, so that most instructions depend on others."""

from functools import partial

from trellium.isa.image import BufferSpec, Image
from trellium.isa.rings import Modulus, built_in_tables
from trellium.isa.table import (
    BY_MNEMONIC,
    CHANNEL,
    GROUP,
    REGISTER,
    WIDTH,
    WINDOWED,
    Accumulate,
    Bitwise,
    End,
    Feed,
    Instruction,
    Map,
    Operator,
    Option,
    Sign,
    Sink,
    Spread,
)

INPUT_BYTES = 8192
SPARSE_FROM = 7168


def random_input(random):
    sparse = (random.getrandbits(8) * (random.random() < 0.06) for _ in range(INPUT_BYTES - SPARSE_FROM))
    return {"in": random.randbytes(SPARSE_FROM) + bytes(sparse)}


class RandomProgram:
    def __init__(self, random, profile, q, n, narrow):
        self.random, self.profile, self.q, self.n, self.narrow = random, profile, q, n, narrow
        self.bits = 12 if narrow else 24
        self.code, self.stored, self.windows = [], 0, False
        self.poly_words = n * self.bits // 64
        self.arena = min(max(self.poly_words, 48) + 64, profile.scratch_bytes // 8)
        limit = profile.slots(n >> narrow)
        self.slots = random.sample(range(limit), 6)
        rows = (n >> narrow) // profile.lanes
        self.table = -(-built_in_tables(profile).rows // rows) * rows

        modulus = Modulus(q)
        self.add("modulus", value=q, shift=modulus.shift, reciprocal=modulus.reciprocal)
        self.add("ring", log_n=n.bit_length() - 1, narrow=narrow)
        self.add("set", into=1, value=3)
        for address in range(0, self.arena, 256):
            self.add(
                "load", buffer=1, address=address, length=8 * min(256, self.arena - address), value=address
            )
        self.tables = dict.fromkeys(("ntt", "intt", "twist"), self.table)
        if profile.folded:
            (self.tables,) = (rows for ring, rows in built_in_tables(profile).places.items() if ring.q == q)
        else:
            self.twiddles()
        for slot in self.slots:
            self.decode(slot)

    def image(self, length):
        choices = [self.load, self.store, self.hash, self.decode, self.encode, self.transform]
        choices += [self.multiply, self.multiply, self.round, self.branch]
        choices += [self.twiddles, self.coefficient] * (not self.profile.folded)
        choices += [self.positions] + [self.limit, self.hint] * (not self.narrow)
        options = {
            Option.WINDOWS: [self.pick, self.slide],
            Option.LOGIC: [self.logic, self.logic, self.compare],
            Option.SCALARS: [self.dot, self.compute, self.compute],
            Option.CONVOLVER: [self.convolve] * (self.q > 1 << 12),
        }
        choices += [
            choice
            for option in self.profile.options
            for choice in options.get(option, []) * (not self.narrow)
        ]
        choices += [self.place_signs, self.decode_rejecting] * (Option.SAMPLERS in self.profile.options)
        self.windows = Option.WINDOWS in self.profile.options and not self.narrow
        for _ in range(length):
            self.random.choice(choices)()
        self.windows = False
        for register in range(self.profile.scalar_registers * (self.profile.scalar_registers > 1)):
            self.lanes("put", d=self.slots[0], register=register, value=register)
        self.dump(self.arena)
        for slot in self.slots:
            self.add("encode", d=slot, width=self.bits)
            self.dump(self.poly_words)
        self.add("halt")
        buffers = (BufferSpec("in", INPUT_BYTES, False), BufferSpec("out", self.stored, True))
        return Image(self.profile, tuple(self.code), buffers)

    def add(self, mnemonic, **operands):
        if CHANNEL in BY_MNEMONIC[mnemonic].operands:
            operands.setdefault("channel", self.random.randrange(self.profile.channels))
        if REGISTER in BY_MNEMONIC[mnemonic].operands and self.profile.scalar_registers > 1:
            operands.setdefault("register", self.random.randrange(self.profile.scalar_registers))
        if self.windows and mnemonic in WINDOWED and self.random.random() < 0.5:
            self.window(mnemonic, operands)
        self.code.append(Instruction.of(mnemonic, **operands))

    def window(self, mnemonic, operands):
        r, whole = self.random, self.n // GROUP
        step = 4 if WIDTH in BY_MNEMONIC[mnemonic].operands and operands["width"] % 4 else 1
        groups = step * r.randint(1, whole // step)
        first = r.randint(0, whole - groups)
        source = first if operands.get("d") == operands.get("a") else r.randrange(128)
        extent = r.randint(0, self.arena - operands.get("address", 0))
        self.code.append(Instruction.of("window", first=first, groups=groups, source=source, extent=extent))

    def lanes(self, mnemonic, **operands):
        self.add(mnemonic, thread=self.random.randrange(self.profile.threads), **operands)

    def slot(self):
        return self.random.choice(self.slots)

    def place(self, length):
        return self.random.randrange(self.arena - (length + 7) // 8 + 1)

    def dump(self, words):
        for address in range(0, words, 256):
            self.store(address, 8 * min(256, words - address))

    def load(self):
        length = self.random.randint(1, self.random.choice((12, 400)))
        offset = self.random.randrange(4000)
        self.add("load", buffer=1, address=self.place(length), length=length, value=offset, counter=1)

    def store(self, address=None, length=None):
        length = length or self.random.randint(1, self.random.choice((12, 400)))
        address = self.place(length) if address is None else address
        self.add("store", buffer=2, address=address, length=length, value=self.stored)
        self.stored += length

    def field(self):
        """Operands for a map that gives coefficients below q."""
        r = self.random
        if r.random() < 0.3:
            return {"map": Map.BINOMIAL, "width": 2 * r.randint(1, min(self.bits // 2, self.q - 1))}
        if r.random() < 0.3 and not self.narrow:
            width = r.randint(1, self.q.bit_length() - 1)
            value = r.choice((r.randrange(self.q), 1 << width - 1, ((1 << width) - 1) // 2))
            return {"map": Map.CENTRE, "width": width, "value": value}
        kept = r.choice((self.q.bit_length(), r.randint(1, self.q.bit_length())))
        drop = r.randint(0, min(7, self.bits - kept))
        return {"map": Map.REDUCE, "width": kept + drop, "drop": drop}

    def sink(self):
        return {"sink": self.random.choice([Sink.WRITE, *Sink]), "flag": self.random.randrange(4)}

    def decode(self, slot=None):
        field = self.field()
        slot = self.slot() if slot is None else slot
        address = self.place(self.n * field["width"] // 8)
        self.add("decode", d=slot, address=address, flag=self.random.randrange(4), **field)

    def encode(self):
        width = self.random.randint(1, self.bits)
        operands = {"d": self.slot(), "width": width, "address": self.place(self.n * width // 8)}
        if self.random.random() < 0.5 and not self.narrow:
            operands |= {"centred": 1, "value": self.random.randrange(self.q)}
        self.add("encode", **operands, **self.sink())
        # Comparing with what has just been written is the only likely way to find no difference.
        if self.random.random() < 0.5:
            self.add("encode", **operands, sink=Sink.COMPARE, flag=self.random.randrange(4))

    def twiddles(self):
        width = self.q.bit_length()
        self.add("twiddles", table=self.table, width=width, address=self.place(self.n * width // 8))

    def hash(self):
        r = self.random
        add = partial(self.add, channel=r.randrange(self.profile.channels))
        rate = r.choice((9, 17, 21, r.randint(1, 25)))
        for end in [End.MORE] * r.randrange(3) + [r.choice((End.PAD, End.PAD, End.SAVE))]:
            length = r.choice((0, r.randint(0, 40), r.randint(0, 400), 8 * rate - 1, 8 * rate))
            tail = {
                "tail": r.randint(end == End.PAD, 3),
                "value": r.getrandbits(24),
                "counter": r.randrange(2),
            }
            add("absorb", address=self.place(length), length=length, rate=rate, end=end, **tail)
        for last in [0] * r.randrange(3) + [1]:
            if last and r.random() < 0.15:
                add("ball", address=self.place(256), weight=r.randint(1, 64), last=1)
                continue
            if r.random() < 0.5 or rate < 9:
                length = r.randint(1, 400)
                add("squeeze", address=self.place(length), length=length, last=last, **self.sink())
                continue
            field = self.field()
            if last and self.q > 1 << self.bits - 2 and r.random() < 0.3:
                most = min(self.q, 1 << 23)
                field = {"map": Map.REJECT, "width": self.bits, "drop": 1 - self.narrow}
                field["value"] = r.choice((most, r.randint(most // 3, most)))
            elif last and field["map"] == Map.REDUCE and r.random() < 0.7:
                most = min(1 << field["width"] - field["drop"], self.q)
                field |= {"map": Map.REJECT, "value": r.randint((most + 2) // 3, most)}
            elif last and Map.BOUNDED in self.profile.maps and not self.narrow and r.random() < 0.5:
                field = self.bounded()
            elif last and not self.narrow and self.q > 8:
                field = {"map": Map.SMALL, "width": 4, "value": r.choice((2, 4))}
            add("sample", d=self.slot(), last=last, **field)

    def transform(self):
        if self.q % 2 == 0:
            return
        d, c, a = self.random.sample(self.slots, 3)
        if self.random.random() < 0.3:
            a = c if (self.n >> self.narrow).bit_length() % 2 == 0 else d
        mnemonic = self.random.choice(("ntt", "intt"))
        mirrored = Option.MIRROR in self.profile.options and not self.narrow and self.random.randrange(2)
        self.lanes(mnemonic, d=d, a=a, c=c, table=self.tables[mnemonic], mirrored=mirrored)
        windows, self.windows = self.windows, False
        self.lanes("scale", d=c, a=self.random.choice([s for s in self.slots if s != c]), value=1)
        self.windows = windows

    def elementwise(self):
        accumulate = self.random.choice(list(Accumulate))
        return {"d": self.slot(), "a": self.slot(), "c": self.slot(), "accumulate": accumulate}

    def multiply(self):
        r = self.random
        kind = r.randrange(3 + self.narrow)
        if kind == 0:
            scalar = not self.profile.folded and r.randrange(2)
            self.lanes("scale", value=r.getrandbits(self.bits), scalar=scalar, **self.elementwise())
        elif kind == 3:
            self.lanes("twist", d=self.slot(), a=self.slot(), table=self.tables["twist"])
        else:
            spread = r.choice(list(Spread)) if self.narrow else Spread.NONE
            self.lanes("multiply", b=self.slot(), spread=spread, **self.elementwise())

    def round(self):
        amount = self.random.randint(self.profile.least_shift, self.bits)
        self.lanes("divide", value=self.random.randint(1, self.q), **self.elementwise())
        limit = self.profile.wide_shift_limit if not self.narrow else 1 << self.bits
        shift = {
            "value": self.random.randrange(min(1 << amount, limit)),
            "amount": amount,
            "down": self.random.randrange(2),
        }
        self.lanes("shift", **shift, **self.elementwise())

    def limit(self):
        """The bound is near the largest of n random coefficients, so that both outcomes are likely."""
        bound = max(1, self.q // 2 - self.random.randint(0, self.q // self.n))
        scalar = not self.profile.folded and self.random.randrange(2)
        self.lanes(
            "limit", value=bound, scalar=scalar, flag=(flag := self.random.randrange(4)), **self.elementwise()
        )
        self.branch(flag)

    def hint(self):
        if self.q % 2:
            halves = 2 * self.random.randint(1, min(63, self.q))
            self.lanes(
                "hint",
                d=self.slot(),
                a=self.slot(),
                c=self.slot(),
                amount=self.random.randrange(8),
                value=halves,
            )

    def positions(self):
        """Gathers sparse bitmaps, or ones that overflow the list, and scatters the list again."""
        r = self.random
        address = self.place(384)
        operands = {"address": address, "weight": r.randint(0, 120), "rows": r.randint(1, 8)}
        if r.random() < 0.7:
            self.add("load", buffer=1, address=address, length=256, value=SPARSE_FROM + r.randrange(700))
        self.add("gather", flag=(flag := r.randrange(4)), **operands)
        self.branch(flag)
        self.add("scatter", flag=flag, **operands)
        self.branch(flag)

    def coefficient(self):
        self.lanes("get", a=self.slot(), value=self.random.randrange(self.n - 3), counter=1)
        self.lanes("put", d=self.slot(), value=self.random.randrange(self.n))

    def bounded(self):
        value = self.random.randrange((self.q + 1) // 2)
        return {"map": Map.BOUNDED, "value": value, "width": max((2 * value).bit_length(), 1)}

    def decode_rejecting(self):
        """It often runs out of bytes."""
        width = self.q.bit_length()
        field = {"map": Map.REJECT, "width": width, "value": self.random.randint((self.q + 2) // 3, self.q)}
        if not self.narrow and self.random.randrange(2):
            field = self.bounded()
        self.add("decode", d=self.slot(), address=self.place(self.n * field["width"] // 8), **field)

    def place_signs(self):
        r = self.random
        listed = Option.CONVOLVER in self.profile.options and not self.narrow and r.randrange(2)
        address = self.place(self.n + 8 + self.n * listed)
        for resume in range(r.randint(1, 2)):
            self.add("absorb", address=self.place(8), length=8, rate=21, end=End.PAD, tail=1, value=31)
            operands = {
                "draws": r.choice((0, r.randrange(60))),
                "sign": r.choice(list(Sign)),
                "resume": resume,
                "listed": listed,
            }
            self.add("place", address=address, value=r.randrange(self.n // 2), last=1, **operands)

    def pick(self):
        d, a = self.random.sample(self.slots, 2)
        self.lanes(
            "pick", d=d, a=a, **{name: self.random.randrange(2) for name in ("evens", "odds", "reversed")}
        )

    def slide(self):
        d, a = self.random.sample(self.slots, 2)
        self.lanes("slide", d=d, a=a)

    def logic(self):
        r = self.random
        operands = {"d": self.slot(), "c": self.slot(), "value": r.getrandbits(24), "scalar": r.randrange(2)}
        kind = r.randrange(3)
        if kind == 0:
            self.lanes("offset", accumulate=r.choice(list(Accumulate)), **operands)
        elif kind == 1:
            self.lanes("logic", bitwise=r.choice(list(Bitwise)), **operands)
        elif self.q > 3:
            self.lanes(
                "reverse", d=self.slot(), c=self.slot(), amount=r.randint(26 - self.q.bit_length(), 24)
            )

    def compare(self):
        r = self.random
        operands = self.elementwise() | {"accumulate": r.choice((Accumulate.NONE, Accumulate.ADD))}
        self.lanes(
            "compare", ones=r.randrange(2), scalar=r.randrange(2), value=r.randint(0, self.q), **operands
        )

    def dot(self):
        self.lanes("dot", a=self.slot(), c=self.slot(), keep=self.random.random() < 0.3)

    def compute(self):
        r = self.random
        value = r.choice((r.getrandbits(24), r.randrange(40), 0))
        operands = {"with_other": r.randrange(2), "other": r.randrange(4), "flag": (flag := r.randrange(4))}
        self.lanes("compute", operator=r.choice(list(Operator)), value=value, **operands)
        if r.randrange(2):
            self.branch(flag)

    def feed(self, kind, bits, value=0):
        """Coefficients of so many bits, plus the value."""
        self.lanes("logic", d=(slot := self.slot()), c=self.slot(), value=(1 << bits) - 1)
        self.lanes("feed", c=slot, kind=kind, value=value, flag=(flag := self.random.randint(1, 3)))
        self.branch(flag)

    def convolve(self):
        """First a feed that may be too large, and is overwritten. Other work goes on beside the product."""
        r, log_n = self.random, self.n.bit_length() - 1
        self.feed(r.choice(list(Feed)), r.choice((5, 6, log_n + 1, 13)), r.randrange(2))
        windows, self.windows = self.windows, False
        sparse = self.n > 512 or r.randrange(2)
        self.feed(*((Feed.TERMS, log_n + 1) if sparse else (Feed.SMALL, 5, r.randint(1, 32))))
        self.feed(Feed.FACTOR, 13)
        self.windows = windows
        self.lanes("convolve", sparse=sparse, cyclic=r.randrange(2), value=r.randrange(GROUP, 64))
        self.multiply()
        for _ in range(r.randint(1, 2)):
            operands = {name: x for name, x in self.elementwise().items() if name != "a"}
            self.lanes("collect", high=r.randrange(2), **operands)

    def branch(self, flag=None):
        """Skips one instruction if a flag is set, which also shows the flag in the result."""
        self.add("branch", flag=self.random.randrange(4) if flag is None else flag, target=len(self.code) + 2)
        windows, self.windows = self.windows, False
        self.lanes("scale", value=self.random.randrange(self.q), **self.elementwise())
        self.windows = windows
