"""Who answers each kind of job. A command is eval's own, or one of peers.ts."""

from dataclasses import dataclass, field, replace

from webconstrain.evaluation.rows import Row
from webconstrain.evaluation.tasks import Task
from webconstrain.node import Json

EMBEDDER = "Xenova/all-MiniLM-L6-v2"
GRANITE_CALL_MARKER = 100270


@dataclass(frozen=True)
class Contender:
    name: str
    command: str
    examples: str = "none"
    """Or "all", or "one a label"."""
    embeds: bool = False
    request: dict[str, Json] = field(default_factory=dict)
    """Added to each row's."""
    by_default: bool = True

    def task(self, job: Task) -> Task:
        setup = dict(job.setup)
        pool = setup.pop("examples", [])
        if self.examples == "one a label":
            pool = list({example["value"]: example for example in reversed(pool)}.values())
        if self.examples != "none":
            setup["examples"] = pool
        rows = [Row(row.line, row.request | self.request, row.expected) for row in job.rows]
        return replace(job, command=self.command, setup=setup, rows=rows)


CONTENDERS = {
    "extraction": [
        Contender("extract", "extract"),
        Contender("extract-examples", "extract", examples="all"),
        Contender("extract-examples-embed", "extract", examples="all", embeds=True, by_default=False),
        Contender("generate", "generate"),
        Contender("structured-output", "structuredOutput"),
        Contender("unconstrained", "unconstrained", request={"prompt": "schema"}),
        Contender("unconstrained-form", "unconstrained", request={"prompt": "form"}, by_default=False),
    ],
    "labels": [
        Contender("choose", "choose"),
        Contender("choose-one-example", "choose", examples="one a label"),
        Contender("choose-examples", "choose", examples="all"),
        Contender("choose-embed", "choose", embeds=True),
        Contender("choose-one-example-embed", "choose", examples="one a label", embeds=True),
        Contender("choose-examples-embed", "choose", examples="all", embeds=True),
        Contender("vote-one-example", "vote", examples="one a label"),
        Contender("vote-examples", "vote", examples="all"),
        Contender("embedding", "nearestLabel", embeds=True),
        Contender("embedding-one-example", "nearestLabel", examples="one a label", embeds=True),
        Contender("embedding-examples", "nearestLabel", examples="all", embeds=True),
    ],
    "calls": [
        Contender("webconstrain", "call"),
        Contender("unconstrained", "unconstrainedCall"),
        Contender("cautious", "call", request={"logit_bias": {GRANITE_CALL_MARKER: -3}}, by_default=False),
    ],
}
