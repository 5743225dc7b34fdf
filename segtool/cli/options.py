"""The options that commands share. A flag that stands for a setting takes its help and its check from there."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import click

from segtool.errors import SettingsError
from segtool.settings.checking import FieldError
from segtool.settings.reference import as_text, declaration
from segtool.settings.resolve import changed
from segtool.settings.root import Settings

Decorator: TypeAlias = Callable[[Any], Any]
Options: TypeAlias = Mapping[str, Any]

MOST_JOBS = 4096
FLAGS: dict[str, tuple[str, str]] = {}  # by click's name for the option: the flag, and its setting


def examples(*commands: str) -> str:
    """Return the end of a command's help."""
    return "\b\nExamples:\n" + "\n".join(f"  {command}" for command in commands)


def together(*decorators: Decorator) -> Decorator:
    """Join options, which the help then lists in this order."""

    def decorate(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _flag(flag: str, metavar: str, key: str, more: str = "", **kinds: Any) -> Decorator:
    field, name = declaration(key), flag.lstrip("-").replace("-", "_")
    FLAGS[name] = flag, key
    default = f"[default: {as_text(field.default)}]" if field.default else ""
    text = " ".join(filter(None, (field.metadata["description"], more, default)))
    return click.option(flag, name, metavar=metavar, help=text, **kinds)


def _complete_config(context: click.Context, parameter: click.Parameter, start: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    from segtool.storage.config import presets

    return [name for name in presets() if name.startswith(start)] or [CompletionItem(start, type="file")]


def _complete_setting(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    from segtool.settings.resolve import flattened, to_mapping

    return [f"{key}=" for key in flattened(to_mapping(Settings())) if key.startswith(start)]


inputs = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=click.Path(readable=False))
output = click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="The run folder. [default: below segtool-out/, named after the settings]",
)
mask = click.option(
    "--mask",
    metavar="FILE|DIR",
    type=click.Path(exists=True, path_type=Path),
    help="Use only the pixels where the mask is not zero. A folder is paired with the inputs by name.",
)
k = _flag("-k", "N|auto", "k")
max_k = _flag("--max-k", "N", "hier.max_k")
levels = _flag("--levels", "stable|all", "output.levels")
min_size = _flag("--min-size", "PIXELS", "refine.min_size")
save = _flag(
    "--save",
    "LIST",
    "output.save",
    "Any of colour, regions, confidence, geojson, plots, objects, figure.",
    multiple=True,
)
names = _flag("--names", "1=NAME,...", "output.names", multiple=True)
settings_options = together(
    click.option(
        "-c",
        "--config",
        metavar="NAME|FILE",
        shell_complete=_complete_config,
        help="A preset, such as paper-pdc, paper-hier or colour-only, or a YAML file.",
    ),
    click.option(
        "--set",
        "assignments",
        metavar="SECTION.KEY=VALUE",
        multiple=True,
        shell_complete=_complete_setting,
        help="Change any setting; `segtool config` lists them.",
    ),
    _flag("--mode", "auto|textures|objects|phases", "mode"),
    _flag("--bands", "4,3,2", "input.bands"),
    _flag("--page", "N", "input.page"),
    _flag("--nodata", "V", "input.nodata"),
    _flag("--crop", "X,Y,W,H", "input.crop"),
    _flag("--pixel-size", "0.25um", "input.pixel_size"),
    _flag("--scale", "F|auto", "input.scale"),
    _flag("--seed", "N", "seed"),
)
jobs = click.option(
    "-j",
    "--jobs",
    metavar="N",
    type=click.IntRange(1, MOST_JOBS),
    help="Use at most N cores. [default: all that this process may use]",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print results as JSON, one object per line.")
batch_options = together(
    jobs,
    click.option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster that shares these files."),
    click.option("--overwrite", is_flag=True, help="Replace earlier results, whatever they were made from."),
    as_json,
    click.option("-q", "--quiet", is_flag=True, help="Print only errors."),
    click.option("-v", "--verbose", is_flag=True, help="Also print timings, and where an internal fault arose."),
)


def resolve(options: Options, base: Settings | None = None) -> Settings:
    """Return the settings that a command's options give: `base` or the defaults, then -c, then --set, then flags."""
    changes = {}
    for assignment in options.get("assignments", ()):
        key, equals, value = assignment.partition("=")
        if not equals:
            raise SettingsError(f"--set {assignment}: expected SECTION.KEY=VALUE, such as anneal.cooling=0.8")
        changes[key.strip()] = value
    given = {FLAGS[name]: options[name] for name in FLAGS if options.get(name) not in (None, ())}
    changes |= {key: ",".join(value) if isinstance(value, tuple) else value for (_, key), value in given.items()}
    try:
        settings = changed(configured(options, base), changes)
    except FieldError as error:
        flags = {key: flag for flag, key in given}
        key = ".".join(error.key)
        raise SettingsError(f"{flags.get(key, key)}: {error.problem}") from None
    if options.get("max_k") and settings.k != "auto" and settings.k > settings.hier.max_k:
        raise SettingsError(f"-k {settings.k} is above --max-k {settings.hier.max_k}; raise --max-k or leave it out")
    return settings


def configured(options: Options, base: Settings | None = None) -> Settings:
    """Return the settings that -c alone gives."""
    if options.get("config") is None:
        return base or Settings()
    from segtool.storage.config import read_config

    return read_config(options["config"], base or Settings())


def default_folder(stem: Path, settings: Settings, options: Options, base: Settings | None = None) -> Path:
    """Add to `stem` the config's name and a hash of the other choices, so that trials never collide."""
    import hashlib

    from segtool.settings.resolve import differences, to_mapping

    parts, named = [stem.name], base or Settings()
    if options.get("config") is not None:
        from segtool.storage.config import presets

        parts.append(Path(options["config"]).stem)
        if options["config"] in presets():  # a file's name says nothing of what it holds today
            named = configured(options, base)
    others = differences(to_mapping(named), to_mapping(settings))
    if stem.name.endswith(f"-{k_name(settings)}"):
        others.pop("k", None)
    others |= {name: os.path.realpath(options[name]) for name in ("mask", "strokes", "examples") if options.get(name)}
    if others:
        parts.append(hashlib.sha256(ascii(others).encode()).hexdigest()[:6])
    return stem.with_name("-".join(parts))


def k_name(settings: Settings) -> str:
    """Return k as the name of a run folder has it."""
    return "auto" if settings.k == "auto" else f"k{settings.k}"
