"""What a real Jupyter kernel sends to the page."""

import base64
import re

import pytest

CELL = """
from wordkin import Word2Vec
from wordkin.plots import plot_loss
corpus = [["oak", "elm", "ash", "fir"]] * 200
model = Word2Vec(corpus, vector_size=16, sample=0, workers=1, epochs=2, progress=True)
display(model)
plot_loss(model)
"""


def test_the_bar_moves_in_place_and_models_and_figures_show():
    pytest.importorskip("ipykernel")
    from jupyter_client.manager import run_kernel

    messages = []
    with run_kernel() as client:
        reply = client.execute_interactive(CELL, output_hook=messages.append, timeout=300)
    assert reply["content"]["status"] == "ok"

    def sent(kind):
        return [message["content"] for message in messages if message["msg_type"] == kind]

    bar, model = sent("display_data")
    updates = sent("update_display_data")
    assert all(update["transient"] == bar["transient"] for update in updates)
    shown = [update["data"]["text/plain"] for update in updates]
    assert [re.findall(r"\d+%", text) for text in shown] == [["50%"], ["100%"], []]
    printed = "".join(stream["text"] for stream in sent("stream"))
    assert [line[:9] for line in printed.splitlines()] == ["epoch 1/2", "epoch 2/2"]
    assert re.search("CBOW.*vocab=4.*2 epochs trained", model["data"]["text/plain"])
    assert base64.b64decode(sent("execute_result")[0]["data"]["image/png"]).startswith(b"\x89PNG")
