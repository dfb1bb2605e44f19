"""Reads the text of a program that XLA has compiled, and counts the bytes that its kernels ask of memory.

A kernel writes its results and reads the part of each operand that they depend on. A gather reads each row as often as
it is named, and a scatter reads and writes each row that it adds to. What passes between the operations of one kernel
is free. No cache is allowed for, and nor is the rounding of small reads up to a whole sector.
"""

import math
import re
from collections import defaultdict
from typing import NamedTuple

_NOT_KERNELS = {"parameter", "constant", "tuple", "get-tuple-element", "bitcast", "while", "opt-barrier"}
_SELECTIONS = {"slice", "dynamic-slice", "gather"}


class Instruction(NamedTuple):
    name: str
    shape: str
    operation: str
    operands: list[str]
    attributes: str

    @property
    def nbytes(self) -> int:
        arrays = re.findall(r"(?:pred|[a-z]+(\d+))\[([\d,]*)\]", self.shape)
        return sum(int(bits or 8) // 8 * math.prod(map(int, re.findall(r"\d+", sides))) for bits, sides in arrays)


Computation = dict[str, Instruction]  # in order, so that the last is its result


class Kernel(NamedTuple):
    """A kernel or a copy."""

    instruction: Instruction
    operations: set[str]
    traffic: float  # bytes at each launch
    launches: int  # in one call of the program


def kernels(text: str) -> list[Kernel]:
    """All the kernels of a program. Its loops must be of known length."""
    bodies = re.findall(r"^(?:ENTRY )?%(\S+) [^\n]*\{\n(.*?)^\}", text, re.M | re.S)
    computations = {name: _parse(body) for name, body in bodies}

    def within(computation: Computation, launches: int) -> list[Kernel]:
        found = []
        for each in computation.values():
            if each.operation == "while":
                trips = int(_find(r'known_trip_count":\{"n":"(\d+)', each.attributes))
                found += within(computations[_find(r"body=%([\w.\-]+)", each.attributes)], launches * trips)
            elif each.operation == "fusion":
                fused = computations[_find(r"calls=%([\w.\-]+)", each.attributes)]
                found.append(Kernel(each, {part.operation for part in fused.values()}, _traffic(fused), launches))
            elif each.operation not in _NOT_KERNELS:
                traffic = each.nbytes + sum(computation[name].nbytes for name in each.operands)
                found.append(Kernel(each, {each.operation}, traffic, launches))
        return found

    return within(computations[_find(r"(?m)^ENTRY %(\S+)", text)], 1)


def _find(pattern: str, text: str) -> str:
    if not (found := re.search(pattern, text)):
        raise ValueError(f"expected {pattern} in the compiled program, at: {text[:200]}")
    return found[1]


def _parse(body: str) -> Computation:
    lines = re.findall(r"%(\S+) = (\(.*?\)|\S+) ([\w-]+)\((.*?)\)(.*)", body)
    return {
        name: Instruction(name, re.sub(r"\{.*?\}|/\*.*?\*/", "", shape), kind, re.findall(r"%([\w.\-]+)", inputs), rest)
        for name, shape, kind, inputs, rest in lines
    }


def _traffic(fused: Computation) -> float:
    """Follow what is needed of each array, as a share of its size, from the kernel's results back to its operands."""
    *_, root = fused.values()
    whole: defaultdict[str, float] = defaultdict(float, {root.name: 1})  # by users that take all they are given
    parts: defaultdict[str, float] = defaultdict(float)  # by slices
    gathered: defaultdict[str, float] = defaultdict(float)  # may exceed the whole
    traffic: float = root.nbytes
    for each in reversed(fused.values()):
        share, operands = min(whole[each.name] + parts[each.name], 1) + gathered[each.name], each.operands
        if each.operation == "parameter":
            traffic += share * each.nbytes
        elif each.operation == "scatter":  # in place
            traffic += 2 * fused[operands[2]].nbytes - each.nbytes
            operands = operands[1:]
        elif each.operation in _SELECTIONS:
            taken = gathered if each.operation == "gather" else parts
            taken[operands[0]] += share * each.nbytes / fused[operands[0]].nbytes
            share, operands = max(share, 1), operands[1:]  # any part of a row needs its index
        for name in operands:
            whole[name] = max(whole[name], min(share, 1))
            gathered[name] += max(share - 1, 0)
    return traffic
