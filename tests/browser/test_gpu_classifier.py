"""The GPU's masks, the cached ones and the byte-by-byte reference agree, whatever becomes of the device."""

import subprocess

import pytest

from tests.browser.calls import call
from tests.support.browser import serve_folders
from tests.support.bundles import bundle_path
from tests.support.paths import CACHE, ROOT, WEB
from tests.support.rounds import rounds

TINY = "/tiny/"  # 512 ids


def strings(*schemas):
    items = [{"type": "string", **schema} for schema in schemas]
    return {"schema": {"type": "array", "prefixItems": items, "minItems": len(items), "items": False}}


CALL = {
    "type": "tag",
    "begin": "<call>",
    "content": {"type": "regex", "pattern": "[a-z ]+"},
    "end": "</call>",
}
CONSTRAINTS = [
    {"regex": "[^e]*e.{3}[a-zà-ÿа-я一-龥]+"},
    strings({"pattern": "^[A-Z][^.]{2,9}\\.$"}, {"pattern": "\\w\\d"}),
    {"ebnf": 'root ::= word ("(" root ")")?\nword ::= [a-z] [a-zA-Z_]*'},
    {"structuralTag": {"format": {"type": "triggered_tags", "triggers": ["<call>"], "tags": [CALL]}}},
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    built = tmp_path_factory.mktemp("pages")
    command = ["npx", "vite", "build", "test/gpu", "--outDir", built, "--emptyOutDir", "--logLevel=error"]
    subprocess.run(command, cwd=WEB, check=True)
    with serve_folders(
        {"/pages": built, "/cache": CACHE, "/tiny": ROOT / "tests/packaging/format-1"}
    ) as origin:
        yield origin


def test_masks_agree_on_random_constraints(page, site):
    request = {"url": TINY, "constraints": rounds(200), "walkCount": 3, "stepCount": 12}
    result = call(page, site, "classifier", "compareMasks", request)
    assert result["errors"] == []
    assert sum(count > 0 for count in result["gpuMasks"]) > rounds(100)


@pytest.mark.parametrize(
    "name", ["smollm2", *(pytest.param(name, marks=pytest.mark.slow) for name in ("llama2", "t5"))]
)
def test_masks_agree_on_real_vocabularies(page, site, name):
    bundle_path(name)
    constraints = CONSTRAINTS[:3] if name == "t5" else CONSTRAINTS  # T5 cannot spell "<"
    request = {"url": f"/cache/bundles/{name}/", "constraints": constraints, "walkCount": 2, "stepCount": 8}
    result = call(page, site, "classifier", "compareMasks", request)
    assert result["errors"] == []
    assert all(count > 0 for count in result["gpuMasks"]), result


@pytest.mark.parametrize("name", ["llama3", pytest.param("gemma3", marks=pytest.mark.slow)])
def test_the_kernel_equals_its_slow_twin_on_large_vocabularies(page, site, name):
    bundle_path(name)
    constraint = {"regex": "(?:[\\p{L} ]+[^😀-🙏]){1,2}"}
    result = call(
        page, site, "classifier", "compareRows", {"url": f"/cache/bundles/{name}/", "constraint": constraint}
    )
    assert result["errors"] == [] and len(result["rows"]) > 2
    assert {row["verdict"] for row in result["rows"]} == {"same"}


def test_a_state_is_left_undecided_where_a_token_leaves_the_table(page, site):
    request = {"url": TINY, "constraint": strings({"format": "email"}, {"pattern": "^[a-z]{0,900}$"})}
    verdicts = [row["verdict"] for row in call(page, site, "classifier", "compareRows", request)["rows"]]
    assert set(verdicts) == {"same", "undecided"} and verdicts[0] == "same"


def test_a_full_batch_is_shared_among_lexemes(page, site):
    constraint = strings(
        {"pattern": "^[a-z]{0,50}$"}, {"pattern": "^\\p{L}{0,50}$"}, {"pattern": "^\\w{0,50}$"}
    )

    def lexemes(**limits):
        request = {"url": TINY, "constraint": constraint, "limits": limits}
        rows = call(page, site, "classifier", "compareRows", request)["rows"]
        assert {row["verdict"] for row in rows} == {"same"}
        return [row["lexeme"] for row in rows]

    assert lexemes(maxRows=5) == [0, 1, 2, 0, 1]
    assert lexemes(maxRows=4, maxTableWords=1000) == [0, 2, 0, 2]


def test_each_grammar_takes_one_submit_and_decoding_does_not_wait(page, site):
    result = call(page, site, "classifier", "classifyAtOnce", TINY)
    assert (result["errors"], result["submit"], result["paths"]) == ([], 3, ["gpu"] * 4)
    assert result["gpuMasksBefore"] == 0 and all(result["gpuMasksAfter"])


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("no device", "no WebGPU device"),
        ("asked for the CPU", "asked for"),
        ("software adapter", "runs in software"),
        ("lost at the start", "failed or was lost"),
        ("lost after a batch", "failed or was lost"),
        ("lost after the submit", "failed or was lost"),
        ("rejected submit", "CopySrc"),
        ("destroyed classifier", "destroyed"),
    ],
)
def test_the_cpu_gives_the_same_masks_without_the_gpu(page, site, fault, reason):
    result = call(page, site, "classifier", "classifyWithout", {"url": TINY, "fault": fault})
    if fault == "software adapter" and not result["isFallbackAdapter"]:
        pytest.skip("this machine's adapter is a real GPU")
    assert (result["errors"], result["gpuMasks"], result["classification"]["path"]) == ([], 0, "cpu")
    assert reason in result["classification"]["reason"]


@pytest.mark.parametrize(
    ("walk_ms", "batch_ms", "paths"),
    [
        (1, 0, "cpu cpu cpu cpu cpu cpu cpu cpu cpu"),
        (100, 10, "cpu cpu cpu gpu gpu gpu gpu gpu gpu"),
        (100, 140, "cpu cpu cpu gpu cpu cpu cpu cpu gpu"),
    ],
)
def test_auto_uses_the_gpu_only_while_it_gains(page, site, walk_ms, batch_ms, paths):
    request = {"url": TINY, "walkMs": walk_ms, "batchMs": batch_ms}
    result = call(page, site, "classifier", "classifyByTheClock", request)
    assert result == {"errors": [], "paths": paths.split()}


def test_misuse_is_explained(page, site):
    causes = ['is "fast"', "not a GPUDevice", "not a bundle", "compiled with another", "not a grammar"]
    for message, cause in zip(call(page, site, "classifier", "misuses", TINY), causes, strict=True):
        assert message.startswith("invalid-argument") and cause in message
