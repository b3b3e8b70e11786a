"""Immutable, checked options. It loads no JAX, so that a command can refuse bad ones at once."""

import copy
import dataclasses
import functools
import typing
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple, Self, TypeVar, dataclass_transform

from jaxmarl_social.core.display import brief
from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.core.options import checked, default_of
from jaxmarl_social.core.registry import Registry

T = TypeVar("T")


class Option(NamedTuple):
    """One option of an `OptionSet`, with its declaration."""

    owner: "OptionSet"
    field: dataclasses.Field
    value: Any


@dataclass_transform(frozen_default=True, kw_only_default=True)
class OptionSet:
    """Declare options as annotated fields with `static` or `leaf`. They are checked at construction, and then frozen.

    Construction calls `prepare`, checks each option's type and range, and then calls `derive` and `validate`.
    A family with several kinds (advantages, say) names them in `registry`.

    Attributes:
        left_open: the options that were None and have been filled in. `replace` works them out anew.
    """

    registry: ClassVar[Registry | None] = None
    left_open: ClassVar[tuple[str, ...]] = ()
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        doc = cls.__doc__
        dataclasses.dataclass(frozen=True, kw_only=True, repr=False)(cls)
        # A dataclass takes arrays and mappings as defaults only through factories, which `help` cannot show.
        cls.__doc__ = doc
        made = [field for field in cls._fields() if "bounds" in field.metadata]
        cls.__init__.__kwdefaults__ = (cls.__init__.__kwdefaults__ or {}) | {x.name: default_of(x) for x in made}

    def __post_init__(self) -> None:
        vars(self).update(self.prepare())
        self._check_options()
        self._complete()

    def __repr__(self) -> str:
        shown = (
            f"{name}={brief(option.value)}" for name, option in self.declared_options().items() if option.field.repr
        )
        return f"{type(self).__name__}({', '.join(shown)})"

    @property
    def named_class(self) -> type:
        """The class whose registered name its config holds."""
        return type(self)

    def prepare(self) -> dict[str, Any]:
        """Override to convert arguments that come in another form, before their types are checked."""
        return {}

    def derive(self) -> dict[str, Any]:
        """Override to return the `derived` fields, options in their normal form, and values for those that are None."""
        return {}

    def validate(self) -> None:
        """Override to check options against each other, raising `ConfigError`."""

    def declared_options(self) -> dict[str, Option]:
        """What its config holds, by name."""
        return {field.name: Option(self, field, getattr(self, field.name)) for field in self._fields()}

    def arguments(self) -> dict[str, Any]:
        """The arguments that build it again, with None for the options that were left open."""
        return {name: None if name in self.left_open else getattr(self, name) for name in self.option_names()}

    def replace(self, **changes: Any) -> Self:
        """A checked copy with some options changed."""
        return self.create(**self.arguments() | changes)

    def bound_to(self, **facts: Any) -> Self:
        """A separate, unchecked copy that holds `facts`, as if `derive` had returned them. They may be traced."""
        copied = copy.copy(self)
        copied._hold(facts)
        return copied

    @classmethod
    def create(cls, **options: Any) -> Self:
        """Like the constructor, but a misspelt option is a `ConfigError` that suggests the nearest."""
        cls.check_names(options, cls.option_names())
        return cls(**options)

    @staticmethod
    def check_names(names: Iterable[str], known: Collection[str]) -> None:
        for name in names:
            if name not in known:
                raise ConfigError(unknown("option", name, known), name)

    @classmethod
    def from_config(cls, config: Any, **given: Any) -> Self:
        """Build from a registry name, or from a mapping of options with `name` if the family has a registry."""
        if isinstance(config, cls):
            return config
        if isinstance(config, str) and cls.registry:
            config = {"name": config}
        if not isinstance(config, Mapping):
            raise ConfigError(
                f"must be {'a name or ' if cls.registry else ''}a mapping of options, got {brief(config)}."
            )
        options = {str(name): value for name, value in config.items()}
        if cls.registry and "name" not in options:
            raise ConfigError(f"needs a name, one of: {', '.join(cls.registry.names())}.")
        kind: Any = cls.registry[options.pop("name")] if cls.registry else cls
        return kind.create(**{**options, **given})

    def to_config(self, without: Iterable[str] = ()) -> dict[str, Any]:
        """Every option as plain data, which `from_config` turns back into an equal set."""
        named = {"name": self.registry.name_of(type(self))} if self.registry else {}
        return named | {name: plain(x.value) for name, x in self.declared_options().items() if name not in without}

    def nested(self, kind: type[T]) -> dict[str, T]:
        """The options of this type at any depth, by their dotted keys."""
        found: dict[str, T] = {}
        for name, (_, _, value) in self.declared_options().items():
            entries = {f"{name}.{i}": x for i, x in enumerate(value)} if isinstance(value, tuple) else {name: value}
            for key, entry in entries.items():
                if isinstance(entry, kind):
                    found[key] = entry
                elif isinstance(entry, OptionSet):
                    found |= {f"{key}.{inner}": match for inner, match in entry.nested(kind).items()}
        return found

    @classmethod
    def register_as(cls, name: str) -> None:
        assert cls.registry
        cls.registry.register(name, cls)

    @classmethod
    def option_names(cls) -> list[str]:
        return [field.name for field in cls._fields()]

    @classmethod
    def _fields(cls) -> list[dataclasses.Field]:
        return [field for field in dataclasses.fields(cls) if field.init]

    def _check_options(self) -> None:
        for field in self._fields():
            value, default = getattr(self, field.name), default_of(field)
            with within(field.name):
                annotation = _annotations(type(self))[field.name]
                if isinstance(value, Mapping) and "name" not in value:  # It changes options of the default.
                    kind = (typing.get_args(annotation) or (annotation,))[0]  # It may be optional.
                    if isinstance(default, str) and hasattr(kind, "from_config"):
                        default = kind.from_config(default)
                    if isinstance(default, OptionSet):
                        value = default.replace(**{str(name): item for name, item in value.items()})
                vars(self)[field.name] = checked(value, annotation, field.metadata.get("bounds", {}))

    def _complete(self) -> None:
        self._hold(self.derive())
        self.validate()

    def _hold(self, facts: Mapping[str, Any]) -> None:
        """Only for an object that is still being built."""
        given = (name for name in self.option_names() if facts.get(name) is not None)
        filled = {name for name in given if getattr(self, name) is None}
        vars(self).update(facts, left_open=tuple(sorted({*self.left_open, *filled})))


_annotations: Callable[[type], dict[str, Any]] = functools.cache(typing.get_type_hints)


def options_within(value: Any) -> Iterator[OptionSet]:
    """`value`, if it is a set of options, and all those that it holds at any depth."""
    if isinstance(value, OptionSet):
        yield value
        value = [getattr(value, name) for name in value.option_names()]
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for entry in value:
            yield from options_within(entry)


def plain(value: Any) -> Any:
    """`value` as a config holds it."""
    if hasattr(value, "to_config"):
        return value.to_config()
    if isinstance(value, Mapping):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value
