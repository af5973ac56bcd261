"""The kernel that masks logits in place."""

import pytest

from tests.browser.calls import call


@pytest.mark.parametrize(
    ("vocab_size", "length", "first_float", "rows", "encoders"),
    [
        pytest.param(49152, 49152, 0, 1, 1, id="one row"),
        pytest.param(262145, 262208, 67, 2, 1, id="padded rows at an unaligned offset"),
        pytest.param(5, 5, 1, 20, 1, id="rows that share a binding"),
        pytest.param(1001, 1001, 3, 150, 1, id="many passes in one encoder"),
        pytest.param(1001, 1100, 3, 150, 32, id="32 encoders in one submit"),
    ],
)
def test_bans_exactly_the_forbidden_logits(page, site, vocab_size, length, first_float, rows, encoders):
    layout = {
        "vocabSize": vocab_size,
        "length": length,
        "firstFloat": first_float,
        "rowCount": rows,
        "encoderCount": encoders,
    }
    result = call(page, site, "gpu-masker", "maskRows", layout)
    assert (result["errors"], result["wrong"]) == ([], 0)
    assert 0 < result["banned"] < rows * length


def test_decoding_allocates_nothing_per_step(page, site):
    made = call(page, site, "gpu-masker", "objectsMadeWhileDecoding", 200)
    assert made == {"errors": [], "createBuffer": 0, "createBindGroup": 1}


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        ({"words": 3}, "has 3 words"),
        ({"offset": 2}, "multiple of 4"),
        ({"offset": 100}, "do not fit"),
        ({"length": 39}, "length is 39"),
        ({"usage": "COPY_DST"}, "STORAGE"),
        ({"destroyed": True}, "destroyed"),
    ],
)
def test_misuse_throws_where_webgpu_would_drop_the_mask(page, site, misuse, cause):
    message = call(page, site, "gpu-masker", "refusal", misuse)
    assert message.startswith("WebConstrainError") and cause in message
