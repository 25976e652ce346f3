"""How much an instruction moves, on average."""

from math import ceil

from ..graph import Node
from ..table import SPANNED, STREAM_BITS, STREAM_BYTES, Map

TYPICAL_SPAN = 32


def fields_tried(node: Node) -> float:
    """For each coefficient."""
    operands = node.operands
    if operands.get("map") == Map.REJECT:
        return (1 << (operands["width"] - operands.get("drop", 0))) / operands["value"]
    if operands.get("map") == Map.SMALL:
        return 16 / (16 - 16 % (2 * operands["value"] + 1))
    if operands.get("map") == Map.BOUNDED:
        return (1 << (operands["width"] - operands.get("drop", 0))) / (2 * operands["value"] + 1)
    return 1


def words_moved(node: Node) -> int:
    if "width" in node.operands:
        return ceil(fields_tried(node) * node.coefficients * node.operands["width"] / STREAM_BITS)
    length = node.operands.get("length", 0)
    return ceil((TYPICAL_SPAN if length == SPANNED else length) / STREAM_BYTES)
