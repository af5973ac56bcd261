"""Images and sounds, on a library with only batch kernels and on a model with a manifest."""

import base64
import io
import wave

import pytest

from tests.browser.web_llm.driver import HELLO, PERSON, Engine, rejection, user, valid_value

pytestmark = pytest.mark.slow

DRAW = """([colour, height]) => {
  const canvas = Object.assign(document.createElement("canvas"), { width: 2, height });
  Object.assign(canvas.getContext("2d"), { fillStyle: colour }).fillRect(0, 0, 2, height);
  return canvas.toDataURL();
}"""


@pytest.fixture(scope="module")
def media(context, models):
    engine = Engine(context.new_page(), models, in_worker=False)
    engine.reload("manifest", "vision")
    engine.attach(None, instructions=False)
    yield engine
    engine.page.close()


def image(engine, colour, height=10):
    return {"type": "image_url", "image_url": {"url": engine.run(DRAW, [colour, height])}}


def sound(sample_count):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, 16000, 0, "NONE", ""))
        writer.writeframes(bytes(index * 37 % 256 for index in range(2 * sample_count)))
    data = base64.b64encode(file.getvalue()).decode()
    return {"type": "input_audio", "input_audio": {"format": "wav", "data": data}}


def showing(*parts, text="What is this?"):
    return [user([*parts, {"type": "text", "text": text}])]


def gaps(likeliest):
    """Differences between log probabilities, which a mask that allows all these tokens leaves alone."""
    top = max(likeliest.values())
    return {token: logprob - top for token, logprob in likeliest.items()}


def assert_read_as_by_web_llm(engine, messages, **request):
    anything = {"type": "grammar", "grammar": r"root ::= [^\x00]+"}
    ours = engine.likeliest(messages, constrained=False, response_format=anything, **request)
    stock = engine.likeliest(messages, constrained=False, **request)
    shared = ours.keys() & stock.keys()
    assert len(shared) >= 3
    ours, stock = ({token: each[token] for token in shared} for each in (ours, stock))
    assert gaps(ours) == pytest.approx(gaps(stock), abs=1e-3)


def test_an_image_is_read_once_and_as_web_llm_reads_it(media):
    red = image(media, "red")
    assert_read_as_by_web_llm(media, showing(red), model="vision")
    reply = media.create(PERSON, model="vision", messages=showing(red, text="Who?"))
    valid_value(reply["choices"][0], PERSON)
    assert reply["choices"][0]["webconstrain"]["forcedTokens"] > 0
    assert reply["usage"]["prompt_tokens_details"]["cached_tokens"] > 937


def test_an_image_larger_than_a_prefill_chunk_is_refused(media):
    with rejection("invalid-request", "runs 1024 at once", "/messages"):
        media.create(PERSON, model="vision", messages=showing(image(media, "red", height=12)))
    valid_value(media.choice(PERSON, model="vision"), PERSON)


def test_a_manifest_model_reads_images_and_sounds_as_web_llm_does(media):
    assert_read_as_by_web_llm(media, showing(image(media, "red"), sound(20)))


def test_only_the_same_media_are_reused(media):
    def cached(*parts):
        reply = media.create({"type": "boolean"}, messages=showing(*parts))
        return reply["usage"]["prompt_tokens"] - reply["usage"]["prompt_tokens_details"]["cached_tokens"]

    red, blue = image(media, "red"), image(media, "blue")
    cached(sound(20), red)
    assert cached(sound(20), red) == 1
    assert 12 < cached(sound(20), blue) < 32 < cached(sound(21), blue)


def test_a_manifest_model_jumps_and_hands_its_cache_over(media):
    history = [{"role": "system", "content": "Be brief. " * 9}, *HELLO]
    choice = media.choice(PERSON, messages=history)
    valid_value(choice, PERSON)
    assert choice["webconstrain"]["forcedTokens"] > 0
    history += [choice["message"], user("More")]
    assert media.create(messages=history, max_tokens=1)["usage"]["prompt_tokens"] < 12
    assert media.create(PERSON, messages=history)["usage"]["prompt_tokens_details"]["cached_tokens"] > 40


def test_a_text_model_refuses_an_image_with_web_llms_error(main):
    with rejection(None, "UserMessageContentErrorForNonVLM"):
        main.create(PERSON, messages=showing(image(main, "red")))
