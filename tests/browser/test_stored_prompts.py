"""`storePrompts`, on the tiny random model, whose logits depend on every token of the cache."""

import onnx
import pytest
from onnx import numpy_helper

from tests.model.onnx import onnx_model_folder

# The system message, and the header of the user's.
START = 32
TOKEN_BYTES = 512


class Visit:
    def __init__(self, page):
        self.page = page

    def run(self, expression, argument=None):
        script = f"async (given) => (await import('/pages/stored-prompts.js')).{expression}"
        return self.page.evaluate(script, argument)

    def ask(self, **options):
        return self.run("ask(given)", options)


@pytest.fixture
def visit(page, site):
    onnx_model_folder("noise")
    page.goto(site)
    return Visit(page)


@pytest.mark.parametrize("device", ["wasm", pytest.param("webgpu", marks=pytest.mark.slow)])
def test_a_start_outlasts_the_page_and_gives_the_same_logits(visit, device):
    first = visit.ask(device=device, history=True)
    visit.page.reload()
    second = visit.ask(device=device, history=True)
    # The earlier messages are the same too, but were not stored.
    assert (first["cached"], second["cached"]) == (0, START)
    assert second["logprobs"] == pytest.approx(first["logprobs"], abs=1e-3)
    [address] = visit.run("entries()")
    assert address.endswith(f"={START * TOKEN_BYTES}")


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["bytes.with(9, bytes[9] ^ 1)", "bytes.slice(4)"])
def test_a_damaged_entry_is_replaced(visit, damage):
    first = visit.ask()
    visit.run(f"entries((bytes) => {damage})")
    assert visit.ask() == first | {"logprobs": pytest.approx(first["logprobs"], abs=1e-3)}
    assert visit.ask()["cached"] == START


@pytest.mark.slow
def test_other_weights_find_nothing_even_under_the_same_name(visit):
    model = onnx.load(onnx_model_folder("noise") / "onnx/model_quantized.onnx")
    weights = next(tensor for tensor in model.graph.initializer if "layers.1.mlp.down" in tensor.name)
    weights.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weights) * 1.001, weights.name))
    visit.page.route("**/model_int8.onnx", lambda route: route.fulfill(body=model.SerializeToString()))
    visit.ask()
    assert visit.ask(loading={"dtype": "int8"})["cached"] == 0
    assert visit.ask(storePrompts={"name": "v2"})["cached"] == 0
    assert visit.ask()["cached"] == START


@pytest.mark.slow
def test_a_conversation_is_stored_only_if_the_app_asks_and_warms_it(visit):
    asked = {"name": "v1", "conversations": True}
    visit.ask(history="warmed")
    visit.ask(history=True, storePrompts=asked)
    assert len(visit.run("entries()")) == 1
    visit.ask(history="warmed", storePrompts=asked)
    assert len(visit.run("entries()")) == 2


@pytest.mark.slow
def test_the_oldest_entries_make_room(visit):
    limit = {"promptCacheBytes": 2 * START * TOKEN_BYTES}
    for word in ("one", "two", "three"):
        visit.ask(word=word, **limit)
    assert len(visit.run("entries()")) == 2
    assert [visit.ask(word=word, **limit)["cached"] for word in ("three", "two", "one")] == [START, START, 0]


@pytest.mark.slow
def test_a_full_disk_or_a_model_with_no_such_cache_costs_only_time(visit, site):
    onnx_model_folder("recurrent")
    assert visit.ask(loading={"model": "recurrent"})["warnings"] == ["not-stored"]
    session = visit.page.context.new_cdp_session(visit.page)
    session.send("Storage.overrideQuotaForOrigin", {"origin": site, "quotaSize": 1000})
    assert visit.ask()["warnings"] == ["not-stored"]
    assert visit.run("entries()") == []
