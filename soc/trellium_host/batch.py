"""Calls laid out in the arena."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, takewhile

from trellium_soc.protocol import JOB, Job, Span, read_reports

from .calls import Call, Result


class Batch:
    """The first of the calls, as many as fit: their inputs, then their table of jobs, then their outputs.

    So one write of `question` and one read of `answer` move everything. Each buffer starts a word of the bus.
    """

    def __init__(self, calls: Sequence[Call], arena_size: int, word_bytes: int) -> None:
        self._word_bytes = word_bytes
        ends = list(takewhile(lambda end: end <= arena_size, accumulate(map(self._all_bytes, calls))))
        calls = calls[: len(ends)]
        self.table = Span(sum(map(self._input_bytes, calls)), len(calls) * JOB.size)
        self.length = self._in_words(self.table.offset + self.table.length)
        self._inputs: list[bytes] = []
        self._inputs_end = 0
        self.jobs = [self._place(call) for call in calls]
        self.question = b"".join([*self._inputs, *map(bytes, self.jobs)])
        self.answer = Span(self.table.offset, self.length - self.table.offset)

    def _in_words(self, length: int) -> int:
        return length + -length % self._word_bytes

    def _input_bytes(self, call: Call) -> int:
        inputs = (each for each in (call.entropy, *call.buffers) if isinstance(each, bytes))
        return sum(self._in_words(len(each)) for each in inputs)

    def _all_bytes(self, call: Call) -> int:
        outputs = (length for length in call.buffers if isinstance(length, int))
        return self._input_bytes(call) + sum(map(self._in_words, (JOB.size, *outputs)))

    def _span_for(self, buffer: bytes | int) -> Span:
        if isinstance(buffer, int):
            span = Span(self.length, buffer)
            self.length += self._in_words(buffer)
        else:
            span = Span(self._inputs_end, len(buffer))
            self._inputs += [buffer, bytes(-len(buffer) % self._word_bytes)]
            self._inputs_end += self._in_words(len(buffer))
        return span

    def _place(self, call: Call) -> Job:
        entropy, *buffers = map(self._span_for, (call.entropy, *call.buffers))
        return replace(call.job, entropy=entropy, buffers=tuple(buffers))

    def results(self, answer: bytes) -> list[Result]:
        def outputs(job: Job) -> tuple[bytes, ...]:
            spans = ((offset - self.table.offset, length) for offset, length in job.buffers)
            return tuple(answer[start : start + length] for start, length in spans if start > 0)

        reports = read_reports(answer[: self.table.length])
        return [Result(*report, outputs(job)) for report, job in zip(reports, self.jobs, strict=True)]
