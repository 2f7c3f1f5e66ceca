"""What a served model offers. A run that the cache answers sends nothing, and needs no client."""

import functools
import pkgutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from probing.models.abilities import Ability, Chat, Facts, Pieces
from probing.models.cache import remembered
from probing.models.model import Model, ModelOptions, Offer
from probing.models.served.address import server_address
from probing.settings import Settings, spelled
from stimuli import InputError

if TYPE_CHECKING:
    from probing.models.served.engine import ServedEngine

_Ability = TypeVar("_Ability", bound=Ability)


def open_served(name: str, options: ModelOptions) -> Model | None:
    if options.server is None:
        return None
    address, path = server_address(options.server), Path(name).expanduser()
    # llama.cpp names a model by its GGUF file, and vLLM by its folder.
    if name == "frequency" or (path.is_file() and path.suffix.lower() != ".gguf"):
        return None

    def offer(engine: str, start_token: str | None = None) -> Offer:
        revision = f"{options.revision}:{name}" if options.revision else name
        settings = Settings(server=address, revision=revision, start_token=start_token)
        return Offer(functools.partial(_start, engine, name, options, settings), settings)

    offers: dict[type[Ability], Offer] = {
        Pieces: offer("probing.models.served.echo:EchoEngine", spelled(options.start_token)),
        Chat: offer("probing.models.served.chat:ChatEngine"),
    }
    return ServedModel(name, offers)


def _start(engine: str, name: str, options: ModelOptions, declared: Settings) -> "ServedEngine":
    """Scores of what the server has now must not join those of what it had before."""
    started: ServedEngine = pkgutil.resolve_name(engine)(name, options, declared)
    now = started.found
    if options.cache and (before := remembered(_trial_key(declared), lambda: now)) != now:
        raise InputError(
            f"{declared.server} has changed since its answers were cached: it gave {before}, and "
            f"now gives {now}. To start afresh, label this model with --revision."
        )
    return started


def _trial_key(declared: Settings) -> str:
    return declared.cache_key("trial")


@dataclass(eq=False)
class ServedModel(Model):
    """Some of its settings are found by a trial of the server."""

    _trials: dict[Offer, dict[str, str] | InputError] = field(default_factory=dict, repr=False)

    def settings(self, ability: type[Ability]) -> Settings:
        """As with a local model, the refusal waits for `facts`, where a sweep expects it."""
        declared, found = super().settings(ability), self._trial(ability)
        return declared if isinstance(found, InputError) else declared.but(**found)

    def facts(self, ability: type[Ability]) -> Facts:
        if isinstance(found := self._trial(ability), InputError):
            del self._trials[self._offer(ability)]  # the server may be mended before the next call
            raise found
        return super().facts(ability)

    def _trial(self, ability: type[Ability]) -> dict[str, str] | InputError:
        def try_server() -> dict[str, str]:
            return cast("ServedEngine", self.engine(ability)).found

        if (offer := self._offer(ability)) not in self._trials:
            key = _trial_key(offer.settings)
            try:
                self._trials[offer] = remembered(key, try_server) if self.cache else try_server()
            except InputError as error:
                self._trials[offer] = error
        return self._trials[offer]
