"""Answer a NIST ACVP prompt."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..acvp import read_questions
from ..acvp.vector_set import build_response, read_vector_set, wrong_cases
from ..errors import DeviceError
from ..files import refuse_overwriting, replacing
from .target import open_target
from .terminal import with_progress

SHOWN_CASES = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("prompt", type=Path, metavar="PROMPT", help="JSON, plain or gzipped")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="RESPONSE", required=True, help="the file to write"
    )
    parser.add_argument("--expected", type=Path, metavar="FILE", help="the results to compare with")


def main(arguments: Namespace) -> int:
    refuse_overwriting([arguments.prompt, arguments.expected], [arguments.output])
    prompt = read_vector_set(arguments.prompt)
    expected = read_vector_set(arguments.expected) if arguments.expected else None
    questions = read_questions(prompt, arguments.profile)
    with replacing(arguments.output) as output, open_target(arguments) as device:
        answers = [question(device) for question in with_progress(questions, "Answering")]
        response = build_response(prompt, answers)
        output.write_text(str(response))
    if expected and (wrong := wrong_cases(response, expected)):
        shown = ", ".join(wrong[:SHOWN_CASES]) + ", ..." * (len(wrong) > SHOWN_CASES)
        raise DeviceError(f"cases that differ from {arguments.expected}: {len(wrong)} (tcId {shown})")
    print(f"Cases answered: {len(questions)}{', all as expected' if expected else ''}")
    return 0
