"""Results as text on the terminal."""

import re
import sys

import click

from isoseg.results import Table


def print_tables(tables: list[Table]) -> None:
    from tabulate import tabulate

    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")  # A class's name may be in any script.
    blocks = []
    for title, columns, rows in tables:
        is_number = [
            all(re.fullmatch(r"[-\d.,%± ]*", cell) for cell in column) for column in zip(*rows, strict=True)
        ]
        alignment = ["right" if number and columns else "left" for number in is_number]
        text = tabulate(
            rows, columns, "simple" if columns else "plain", disable_numparse=True, colalign=alignment
        )
        blocks.append(f"{title}\n{text}" if title else text)
    click.echo("\n\n".join(blocks))
