"""A bad serial line to a simulated board, and a pseudo-terminal at its other end."""

import os
import select
import tty
from contextlib import contextmanager
from random import Random
from threading import Event, Thread

from trellium_host.link import DELIMITER
from trellium_soc.boards import BAUD_RATE

SLICE_CYCLES = 20_000


class Line:
    """Either way, a byte is lost with the chance `loss`, and garbled with the chance `noise`.

    The board is reset `reset_delay` cycles after the host's byte number `reset_at` has reached it. Repeats
    of a request are not counted, since how many there are depends on the machine's load.
    """

    def __init__(self, simulator, seed=0, loss=0.0, noise=0.0, reset_at=None, reset_delay=0):
        self.simulator, self.loss, self.noise = simulator, loss, noise
        self.reset_at, self.reset_delay = reset_at, reset_delay
        # One for each way, so that which bytes are hit does not depend on how the two interleave.
        self._down, self._up = Random(2 * seed), Random(2 * seed + 1)
        self._arrived = self._last = b""
        self.sent = self._new = self.faults = 0

    @property
    def cycle(self):
        return self.simulator.cycle

    def _damage(self, data, random):
        def damaged(byte):
            chance = random.random()
            if chance >= self.loss + self.noise:
                return [byte]
            self.faults += 1
            if chance < self.loss:
                return []
            return random.choice([[byte ^ 1 << random.randrange(8)], [byte, random.randrange(256)], [0]])

        return bytes(each for byte in data for each in damaged(byte))

    def send(self, data):
        is_new = bool(data.replace(self._last, b""))
        before = self.reset_at - self._new if self.reset_at and is_new else 0
        self.sent += len(data)
        if is_new:
            self._new, self._last = self._new + len(data), data
        if 0 < before <= len(data):
            self.simulator.send(data[:before])
            byte_cycles = 10 * self.simulator.board.clock_hz // BAUD_RATE
            self._arrived += self.simulator.receive(b"never", before * byte_cycles + self.reset_delay)
            self.simulator.reset()
            self.faults += 1
            data = data[before:]
        self.simulator.send(self._damage(data, self._down))

    def receive(self, terminator, cycles):
        if terminator not in self._arrived:
            self._arrived += self._damage(self.simulator.receive(terminator, cycles), self._up)
        before, found, self._arrived = self._arrived.partition(terminator)
        return before + found


@contextmanager
def pseudo_terminal():
    """The board's end, and the path of the host's."""
    board, host = os.openpty()
    tty.setraw(host)
    with open(board, "r+b", buffering=0) as end, open(host, "rb"):
        yield end, os.ttyname(host)


@contextmanager
def plugged_in(line):
    """The path of a serial port that leads to the line. The board runs for as long as the block does."""
    unplugged = Event()

    def carry(end):
        while not unplugged.is_set():
            if select.select([end], [], [], 0)[0]:
                line.send(end.read(4096))
            end.write(line.receive(DELIMITER, SLICE_CYCLES))

    with pseudo_terminal() as (end, path):
        carrier = Thread(target=carry, args=[end])
        carrier.start()
        try:
            yield path
        finally:
            unplugged.set()
            carrier.join()
