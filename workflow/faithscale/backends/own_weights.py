"""What the backends that load a checkpoint have in common."""

from abc import ABC, abstractmethod
from importlib.util import find_spec
from typing import Any, ClassVar

from faithscale.backends.checkpoints import Checkpoint
from faithscale.backends.interface import Capabilities
from faithscale.errors import StudyError
from faithscale.replies.records import Request
from faithscale.replies.store import Store
from faithscale.study.local import TransformersModel, VllmModel


class CheckpointBackend(ABC):
    capabilities = Capabilities(continues_replies=True, shows_attention=False, billed=False)
    PACKAGES: ClassVar[tuple[str, ...]]

    def __init__(self, model: TransformersModel | VllmModel, store: Store) -> None:
        self.settings, self.store = model, store
        self.checkpoint = Checkpoint(model.id, model.revision, store)

    @abstractmethod
    def best_precision(self) -> str: ...

    def check(self) -> None:
        _ = self.checkpoint.identity

    def obstacle(self, request: Request) -> str | None:
        return None

    def identity(self) -> dict[str, Any]:
        weights = {"backend": self.settings.backend, **self.checkpoint.identity}
        engine = self.settings.engine
        optional = {
            "chat_template_kwargs": self.settings.chat_template_kwargs,
            "context_length": engine.context_length,
        }
        return {
            **weights,
            "dtype": engine.dtype or self.store.pin({"dtype of": weights}, self.best_precision),
            **{key: value for key, value in optional.items() if value},
        }

    def require_packages(self) -> None:
        if missing := [name for name in self.PACKAGES if not find_spec(name)]:
            raise StudyError(
                f"'{self.settings.id}' needs {missing[0]}: install faithscale with its extra, as "
                f"in pip install '.[{self.settings.backend}]', or run with --sdm conda"
            )
