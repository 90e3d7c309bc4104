"""The kinds of processor that `wordkin compile` compiles for. Each stands for many models."""

from typing import NamedTuple


class InstructionSet(NamedTuple):
    name: str
    cpu: str  # LLVM's name for it
    features: str  # all that LLVM may then use, spelt as in NUMBA_CPU_FEATURES

    def runs_on(self, features: str) -> bool:
        """Whether a processor that has these features can run its code."""
        return set(filter(None, self.features.split(","))) <= set(features.split(","))


_AVX2 = (
    "+avx,+avx2,+bmi,+bmi2,+cx16,+f16c,+fma,+lzcnt,+movbe,+popcnt,+sahf,"
    "+sse3,+sse4.1,+sse4.2,+ssse3,+xsave"
)
_AVX512 = f"{_AVX2},+avx512bw,+avx512cd,+avx512dq,+avx512f,+avx512vl"

# The fastest comes first. The last is the baseline of any architecture: SSE2, or NEON on Arm.
INSTRUCTION_SETS = (
    InstructionSet("avx512", cpu="x86-64-v4", features=_AVX512),
    InstructionSet("avx2", cpu="x86-64-v3", features=_AVX2),
    InstructionSet("generic", cpu="generic", features=""),
)
