"""Click commands, built from the one definition of each option."""

import json
from functools import cached_property, partial
from itertools import chain
from typing import Any

import click

import isoseg
from isoseg.cli.feedback import feedback
from isoseg.cli.qgis import qgis
from isoseg.cli.tables import print_tables
from isoseg.options.base import Spec
from isoseg.options.commands import COMMANDS, Command, as_flags, flag


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of use, not of the alphabet."""
        return list(self.commands)


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(isoseg.__version__, message="%(prog)s %(version)s")
def cli() -> None:
    """Unsupervised land-cover classification and image segmentation.

    Start with: isoseg classify scene.tif -o classes.tif
    """


def _option(name: str, default: Any, spec: Spec) -> click.Option:
    """Click passes text through, and None for an option not given; the library does the checking."""
    kind, text = spec.kind, as_flags(spec.help)
    if kind.widget == "flag":
        declaration = f"{flag(name)}/{flag('no_' + name)}" if default else flag(name)
        return click.Option([declaration, name], is_flag=True, default=default, help=text)
    if default not in (None, ()):
        text += f" Default: {default}."
    choices = kind.choices
    return click.Option(
        [*filter(None, [spec.short]), flag(name), name],
        type=str if kind.widget in ("integer", "number", "choice") else click.Path(readable=False),
        shell_complete=(lambda _, __, start: [item for item in choices if item.startswith(start)])
        if choices
        else None,
        metavar=kind.metavar,
        multiple=kind.repeatable,
        required=spec.required,
        help=text,
    )


def _printing_options() -> list[click.Option]:
    return [
        click.Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON."),
        click.Option(["-q", "--quiet"], is_flag=True, help="Print only errors, and the JSON if asked for."),
        click.Option(["-v", "--verbose"], is_flag=True, help="Say more of what is happening."),
        click.Option(
            ["--progress"],
            type=click.Choice(["bar", "lines"]),
            default="bar",
            help="Show progress as a bar, on a terminal, or as lines for another program to read.",
        ),
    ]


class _Command(click.Command):
    """Its options are built on first use, for a quicker start. Its help shows the few everyday ones first."""

    def __init__(self, name: str, command: Command) -> None:
        self._command = command
        text = f"{command.summary}\n\n\b\nFor example: isoseg {name} {command.example}"
        super().__init__(name, callback=partial(_call, name), help=text, short_help=command.summary)

    @cached_property
    def _sections(self) -> dict[str, list[click.Option]]:
        command = self._command
        sections: dict[str, list[click.Option]] = {"Options": []}
        if command.output:
            output = click.Option(
                ["-o", "--output"],
                type=click.Path(readable=False),
                metavar=command.output,
                required=command.output_required,
                help=command.output_help,
            )
            sections["Options"].append(output)
        for title, specs in command.options.sections().items():
            for keyword, (default, spec) in specs.items():
                sections.setdefault("Options" if spec.everyday else title, []).append(
                    _option(keyword, default, spec)
                )
        sections["Printing"] = _printing_options()
        return {title: options for title, options in sections.items() if options}

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        if not self.params:
            source = click.Argument(
                ["source"],
                type=click.Path(readable=False),
                nargs=-1 if self._command.source.endswith("...") else 1,
                required=True,
                metavar=self._command.source,
            )
            self.params = [source, *chain(*self._sections.values())]
        return super().get_params(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, options in self._sections.items():
            with formatter.section(title):
                formatter.write_dl(
                    [row for option in options if (row := option.get_help_record(ctx))], col_max=26
                )


def _call(
    name: str, /, source: Any, as_json: bool, quiet: bool, verbose: bool, progress: str, **values: Any
) -> None:
    keywords = {key: value for key, value in values.items() if value not in (None, ())}
    with feedback(quiet=quiet, verbose=verbose, progress=progress) as notes:
        result = getattr(isoseg, name)(source, **keywords)
    if as_json:
        click.echo(json.dumps({**result.to_dict(), "notes": notes}, indent=1))
    elif not quiet:
        print_tables(result.tables())


for _name, _command in COMMANDS.items():
    cli.add_command(_Command(_name, _command))
cli.add_command(qgis)
