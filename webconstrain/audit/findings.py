"""Collects what a packaging run has to say about a model's files."""

from dataclasses import dataclass, field

from ..bundle.manifest import Finding


@dataclass
class Audit:
    # The files contradict each other or fall short, and the bundle rests on a judgement. --strict refuses.
    warnings: list[Finding] = field(default_factory=list)
    # Worth knowing, but the bundle does not depend on it.
    notes: list[Finding] = field(default_factory=list)

    def warn(self, code: str, message: str) -> None:
        self.warnings.append(Finding(code=code, message=message))

    def note(self, code: str, message: str) -> None:
        self.notes.append(Finding(code=code, message=message))
