"""Hooks into training."""

from typing import Any


class CallbackAny2Vec:
    """Override any of the hooks. Each gets the live model, to read, change or save.

    >>> class PrintLoss(CallbackAny2Vec):
    ...     def on_epoch_end(self, model):
    ...         print(model.loss_history[-1])
    >>> model = Word2Vec(sentences, callbacks=[PrintLoss()])
    """

    def on_train_begin(self, model: Any) -> None: ...

    def on_epoch_begin(self, model: Any) -> None: ...

    def on_epoch_end(self, model: Any) -> None: ...

    def on_train_end(self, model: Any) -> None: ...
