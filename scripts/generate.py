"""Write what derives from the options' definitions: the reference page and the stub for editors.

Run it after changing an option or a public name. A test fails if either file is out of date.
"""

import inspect
import re
from annotationlib import ForwardRef
from pathlib import Path

import isoseg
from isoseg.options.base import SECTIONS, Spec
from isoseg.options.commands import COMMANDS, as_flags, flag

ROOT = Path(__file__).parents[1]
NOTICE = "Written by scripts/generate.py; edit the definitions in isoseg/options and isoseg/api."

INTRODUCTION = f"""<!-- {NOTICE} -->
# Command reference

Each command is also a [Python function](python.md) of the same name, and each option is a keyword:
`--min-area 10` is `min_area=10`, and `--no-guess` is `guess=False`.

Results go to stdout; notes and progress go to stderr. The exit status is 0 for success, 1 for a fault
in the data and 2 for one in the options. Every command also takes these:

| Option | Meaning |
|---|---|
| `--json` | Print the result as JSON, with any notes under `notes`. |
| `-q`, `-v` | Print only errors and the JSON; or say more, and show GDAL's own messages. |
| `--progress lines` | Print `progress: STAGE N%` lines for another program, in place of the bar. |

For shell completion, add `eval "$(_ISOSEG_COMPLETE=bash_source isoseg)"` to `~/.bashrc`, or the same
with `zsh_source` to `~/.zshrc`. `isoseg qgis` is described in [QGIS](qgis.md).
"""


def reference() -> str:
    lines = [INTRODUCTION, "## Commands\n", "| Command | What it does | Groups of options |", "|---|---|---|"]
    sections = {title: {} for title in SECTIONS}
    for name, command in COMMANDS.items():
        groups = command.options.sections()
        links = ", ".join(f"[{title}](#{title.lower()})" for title in groups)
        usage = f"isoseg {name} {command.source}" + (f" -o {command.output}" if command.output else "")
        lines.append(f"| `{usage}` | {command.summary} | {links} |")
        for title, specs in groups.items():
            for keyword, (default, spec) in specs.items():
                sections[title].setdefault(_cells(keyword, default, spec), []).append(name)
    for title, rows in sections.items():
        lines += [f"\n## {title}\n", "| Option | Meaning | Commands |", "|---|---|---|"]
        lines += [f"| {cells} | {', '.join(names)} |" for cells, names in rows.items()]
    return "\n".join(lines) + "\n"


def _cells(keyword: str, default: object, spec: Spec) -> str:
    name = ", ".join(filter(None, [spec.short, flag(f"no_{keyword}" if default is True else keyword)]))
    meaning = re.sub(r"--[a-z-]+", r"`\g<0>`", as_flags(spec.help))
    if default is True:
        meaning = f"Do not {meaning[0].lower()}{meaning[1:]}"
    elif default not in (None, ()) and default is not False:
        meaning += f" Default: {default}."
    return " | ".join(
        cell.replace("|", r"\|") for cell in (f"`{name} {spec.kind.metavar}".strip() + "`", meaning)
    )


def stub() -> str:
    imports, functions = [], []
    for name in sorted(isoseg.__all__):
        item = getattr(isoseg, name)
        if inspect.ismodule(item):
            imports.append(f"from isoseg import {name} as {name}")
        elif hasattr(item, "options"):
            functions.append(_function(name, item))
        else:
            imports.append(f"from {item.__module__} import {name} as {name}")
    body = "\n".join(functions)
    modules = [f"import {module}" for module in sorted(set(re.findall(r"\b(isoseg[\w.]*|numpy)\.\w+", body)))]
    head = [
        f"# {NOTICE}",
        "from os import PathLike",
        "from typing import Any, Literal",
        "",
        *modules,
        *imports,
    ]
    return "\n".join([*head, "", "__version__: str", "", body])


def _function(name: str, function) -> str:
    specs, parameters = function.options.specs(), []
    for item in inspect.signature(function).parameters.values():
        if item.kind is item.KEYWORD_ONLY and "*" not in parameters:
            parameters.append("*")
        spec = specs[item.name][1] if item.name in specs else None
        required = item.default is item.empty or (spec and spec.required)
        kind = _type_of(spec) if spec else "str | PathLike[str] | None" if item.name == "output" else "Any"
        parameters.append(f"{item.name}: {kind}" + ("" if required else f" = {item.default!r}"))
    annotation = inspect.signature(function).return_annotation
    # In a union with Any, the usual result's attributes complete and the rarer one's are still allowed.
    returns = "Any" if isinstance(annotation, ForwardRef) else inspect.formatannotation(annotation)
    returns = returns.replace("isoseg.results.MapsResult", "Any")
    listed = "".join(f"    {parameter},\n" for parameter in parameters)
    doc = "\n".join(f"    {line}".rstrip() for line in f'"""{inspect.getdoc(function)}"""'.splitlines())
    return f"def {name}(\n{listed}) -> {returns}:\n{doc}\n"


def _type_of(spec: Spec) -> str:
    if spec.kind.choices and not spec.kind.choices[0].isdigit():
        return f"Literal[{', '.join(map(repr, spec.kind.choices))}] | None"
    types = {
        "integer": "int | None",
        "number": "float | None",
        "flag": "bool",
        "output": "str | PathLike[str] | None",
    }
    return types.get(spec.kind.widget, "Any")


FILES = {ROOT / "docs" / "reference.md": reference, ROOT / "isoseg" / "__init__.pyi": stub}

if __name__ == "__main__":
    for path, make in FILES.items():
        path.write_text(make(), encoding="utf-8")
