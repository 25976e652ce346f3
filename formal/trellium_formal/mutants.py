"""Faults of the kind that people write, each planted in a copy of the real gateware's source."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Mutant:
    """In `file`, the one place that says `right` says `wrong`. `proof` has to find a counterexample."""

    name: str
    proof: str
    file: str
    right: str
    wrong: str

    def plant(self, package: Path) -> None:
        source = (path := package / f"{self.file}.py").read_text()
        if source.count(self.right) != 1:
            raise ValueError(f"mutant {self.name}: {self.file}.py does not say {self.right!r} exactly once")
        path.write_text(source.replace(self.right, self.wrong))


# fmt: off
MUTANTS = [
    Mutant("sum-ignores-its-carry", "adders", "arith/adder", "carries | reaches_q", "reaches_q"),
    Mutant("carry-crosses-narrow-halves", "adders", "arith/word", "~narrow | subtract", "Const(1)"),
    Mutant("half-loses-its-top-bit", "adders", "arith/adder", ":], carries[1])", ":], 0)"),
    Mutant("reciprocal-one-bit-short", "barrett", "isa/rings", "GUARD_BITS = 3", "GUARD_BITS = 2"),
    Mutant("cross-terms-in-narrow-mode", "products", "arith/product",
           "Mux(self.narrow, 0, self.a)", "self.a"),
    Mutant("wrong-signed-digit", "fixed-products", "arith/product", "(plus - minus)", "(plus + minus)"),
    Mutant("no-final-subtraction", "multiplier-wide", "arith/multiplier",
           "choose(reaches_q, short, right)", "right"),
    Mutant("late-product-bits", "multiplier-narrow", "arith/multiplier", '4, "p_low"', '5, "p_low"'),
    Mutant("remainder-one-bit-short", "fixed-multiplier-wide", "arith/multiplier",
           "0, WORD_BITS + 2)\n        p_low", "0, WORD_BITS)\n        p_low"),
    Mutant("no-bias-for-the-upper-half", "fixed-multiplier-narrow", "arith/multiplier",
           "Mux(narrow, bias[:HALF_BITS], 0)", "0"),
    Mutant("inverse-adds-for-subtracts", "butterfly-narrow", "arith/butterfly",
           "dif | self.control.subtract", "self.control.subtract"),
    Mutant("hint-steps-the-wrong-way", "butterfly-wide", "arith/butterfly",
           "Mux(product[0], 1,", "Mux(~product[0], 1,"),
    Mutant("high-bits-do-not-wrap", "butterfly-wide", "arith/butterfly",
           "Mux(was_divide, w,", "Mux(was_divide, q,"),
    Mutant("slots-overlap", "placement", "memory/polynomials", "[:address_bits][::-1]", "[:address_bits]"),
    Mutant("packer-meets-unpacker", "flex-polynomial-memory", "memory/polynomials", " & ~behind_unpack", ""),
    Mutant("read-during-write", "flex-polynomial-memory", "memory/ram",
           "self.enable & ~self.write", "self.enable"),
    Mutant("sweep-misses-a-write", "flex-scratch", "memory/ram", "self.used | self.written", "self.written"),
    Mutant("scratch-reads-the-wrong-way", "flex-scratch", "memory/scratch",
           'carry(m, read_at[:LOG_WAYS], name="way")', "read_at[:LOG_WAYS]"),
    Mutant("wipe-erases-built-in-twiddles", "flex-twiddle-memory", "memory/twiddles",
           "target >= self.built_in_rows", "target >= 0"),
    Mutant("prefetch-overflows", "prefetcher-64", "memory/prefetch", ">= DEPTH - 1", ">= DEPTH + 1"),
    Mutant("prefetch-one-too-many", "prefetcher-96", "memory/prefetch",
           "self.index + 1 == self.count", "self.index == self.count"),
    Mutant("pass-one-step-short", "flex-thread", "lanes/thread", "(last_step - 1)", "(last_step - 2)"),
    Mutant("last-layer-in-the-spare-slot", "flex-lane-rows", "lanes/plan",
           "step.passes[0] != config.layers[0]", "step.passes[0] == 0"),
    Mutant("writes-in-one-ram", "flex-lane-rows", "memory/polynomials", "row[0] ^ highest", "row[0]"),
    Mutant("twiddle-from-the-wrong-row", "flex-lane-operands", "lanes/plan",
           "twiddle.layer > profile", "twiddle.layer > 1 + profile"),
    Mutant("twist-does-not-swap", "flex-lane-operands", "lanes/plan",
           "routing.swap.eq(twist)", "routing.swap.eq(0)"),
    Mutant("norm-bound-is-inclusive", "flex-lane-results", "lanes/datapath", "word >= low", "word > low"),
    Mutant("layer-starts-too-early", "flex-lane-pipeline", "lanes/unit",
           "WRITE_DELAY + 1 - RESUME_LEAD", "WRITE_DELAY - RESUME_LEAD"),
    Mutant("two-reads-of-one-ram", "flex-lane-pipeline", "lanes/issuer",
           "len(self.writing) + k", "len(self.writing)"),
    Mutant("inverse-twiddles-not-halved", "flex-built-in-transforms", "isa/rings",
           "pow(2 * zeta, -1, q)", "pow(zeta, -1, q)"),
    Mutant("early-layers-share-wrongly", "transforms-16-lanes", "lanes/datapath",
           "lane % (1 << layer)", "lane % 2 * (layer > 0)"),
    Mutant("theta-rotates-right", "keccak-round", "keccak/permutation", "rotate_left(1)", "rotate_right(1)"),
    Mutant("chi-without-its-not", "keccak-round", "keccak/permutation", "~moved[", "moved["),
    Mutant("twenty-three-rounds", "sponge", "keccak/sponge", "ROUNDS - 2", "ROUNDS - 3"),
    Mutant("padding-in-the-next-lane", "sponge", "keccak/sponge", "self.rate == k + 1", "self.rate == k"),
    Mutant("one-lane-past-the-rate", "sponge", "keccak/sponge",
           "self.filled + 1 >= self.rate", "self.filled >= self.rate"),
    Mutant("last-lane-not-zero-filled", "lane-aligner", "keccak/absorber", "Mux(closing, 0, new)", "new"),
    Mutant("whole-last-word-absorbed", "absorber", "keccak/absorber",
           "(left == 1) & (i.length", "(left == 0) & (i.length"),
    Mutant("comparator-skips-a-byte", "comparator", "codec/sink",
           '"expected") != self.read.data', '"expected")[:56] != self.read.data[:56]'),
    Mutant("select-is-inverted", "comparator", "codec/sink",
           "Sink.IF_CLEAR, Sink.IF_SET", "Sink.IF_SET, Sink.IF_CLEAR"),
    Mutant("skid-overwrites", "skid", "pipeline", "with m.If(self.empty):", "with m.If(self.sink.valid):"),
    Mutant("cutter-slips-a-bit", "cutter-2", "codec/gearbox", "self.previous[1:]", "self.previous[2:]"),
    Mutant("joiner-ends-a-word-late", "joiner-2", "codec/gearbox", "end >= STREAM_BITS", "end > STREAM_BITS"),
    Mutant("collector-overruns", "flex-collector", "codec/collector",
           "len(self.ring) - cells", "len(self.ring) - 1"),
    Mutant("binomial-halves-swapped", "mapper-2-narrow", "codec/fields", "~low_bits(eta,", "low_bits(eta,"),
    Mutant("range-check-off-by-one", "mapper-2-wide", "codec/fields",
           "field <= form.value", "field < form.value"),
    Mutant("fields-not-masked", "field-packer-2-narrow", "codec/fields", "mapped & spacing.mask", "mapped"),
    Mutant("offset-added", "field-packer-2-wide", "codec/fields",
           "adder.a.eq(form.value), adder.subtract.eq(1)", "adder.a.eq(form.value), adder.subtract.eq(0)"),
    Mutant("byte-in-the-wrong-lane", "byte-access", "codec/indexer",
           "Const(1) << self.place[:3]", "Const(1) << self.place[:2]"),
    Mutant("ball-rejects-j-equal-i", "ball", "codec/indexer", "j <= i", "j < i"),
    Mutant("repeated-hint-accepted", "hint-scatter", "codec/indexer",
           "access.byte <= self.position", "access.byte < self.position"),
    Mutant("hint-padding-unchecked", "hint-scatter", "codec/indexer",
           "access.byte != 0", "access.byte == 255"),
    Mutant("too-many-hints-unnoticed", "hint-gather", "codec/indexer",
           "self.failed.eq(bits.any())", "self.failed.eq(0)"),
    Mutant("write-after-read-allowed", "flex-footprints", "control/scoreboard",
           "new.written | old.written", "old.written"),
    Mutant("scratch-range-one-short", "flex-footprints", "control/decoder",
           "i.address + self.words", "i.address + self.words - 1"),
    Mutant("waits-for-the-wrong-entry", "flex-scoreboard", "control/scoreboard",
           "for entry in entries], head)", "for entry in entries], tail)"),
    Mutant("start-during-the-wipe", "flex-lifecycle", "control/registers",
           "self.running.eq(~wipe.active)", "self.running.eq(1)"),
    Mutant("burst-without-an-end", "wishbone", "dma/bursts", "self.more == 1", "self.more == 0"),
    Mutant("write-past-the-buffer", "transfer-bounds", "dma/transfer",
           "end <= buffer.length", "i.value <= buffer.length"),
    Mutant("write-to-an-input", "transfer-bounds", "dma/transfer",
           "buffer.output == storing", "buffer.output | ~storing | 1"),
    Mutant("fetch-past-the-program", "fetch-bounds", "dma/fetcher",
           "BURST_INSTRUCTIONS, left)", "BURST_INSTRUCTIONS, left + 1)"),
    Mutant("comparison-stops-early", "flex-timing", "codec/packer",
           "sink.done | indexer.done", "sink.done | sink.differs | indexer.done"),
    Mutant("zero-rows-skipped", "flex-timing", "codec/unpacker",
           "rows.valid & ~job.done", "rows.valid & ~job.done & rows.payload.any()"),
    Mutant("sponge-output-not-wiped", "flex-wipe", "keccak/sponge",
           '"clear": 1, "capture": 1}', '"clear": 1}'),
    Mutant("read-register-not-wiped", "flex-wipe", "memory/polynomials",
           "latency - 2) | self.wipe", "latency - 2)"),
    Mutant("one-repeat-too-many", "brief-health-tests", "entropy/health",
           "repetition_cutoff - 1", "repetition_cutoff"),
    Mutant("first-sample-not-counted", "health-tests", "entropy/health", "matches.eq(1)", "matches.eq(0)"),
    Mutant("failure-is-forgotten", "brief-health-tests", "entropy/health",
           "matches.eq(1)]", "matches.eq(1), self.failed.eq(0)]"),
    Mutant("no-start-up-test", "health-tests", "entropy/health", "started & ~self.failed", "~self.failed"),
    Mutant("word-given-twice", "entropy-words", "entropy/health", " | (full & self.words.ready)", ""),
]
# fmt: on
