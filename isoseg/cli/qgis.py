"""isoseg qgis: hand the plugin to QGIS."""

import click

_SETTING = "Settings > Options > Processing > Providers > isoseg"


@click.group(short_help="Put isoseg in QGIS's Processing toolbox.")
def qgis() -> None:
    """Put isoseg in the Processing toolbox of QGIS 3.22 or later."""


@qgis.command()
@click.option(
    "--profile",
    metavar="NAME|FOLDER",
    help="A QGIS user profile, by name or by folder. Default: the one that QGIS opens with.",
)
def install(profile: str | None) -> None:
    """Install the plugin and switch it on. Run it again after upgrading isoseg."""
    from isoseg.cli.qgis_packaging import install_plugin
    from isoseg.cli.qgis_profiles import find_profiles

    for folder in find_profiles(profile):
        click.echo(f"Installed in {install_plugin(folder)}")
    click.echo("Restart QGIS, and look for isoseg under Processing > Toolbox.")


@qgis.command("zip")
@click.option(
    "-o",
    "--output",
    type=click.Path(readable=False),
    metavar="FILE",
    default="isoseg_qgis.zip",
    help="The file to write. Default: isoseg_qgis.zip.",
)
@click.option("--overwrite", is_flag=True, help="Replace the file if it exists already.")
def write_zip(output: str, overwrite: bool) -> None:
    """Make a file for QGIS's "Install from ZIP", on this machine or another."""
    from isoseg.cli.qgis_packaging import zip_plugin

    zip_plugin(output, overwrite=overwrite)
    click.echo(f"Wrote {output}. In QGIS, choose Plugins > Manage and Install Plugins > Install from ZIP.")
    click.echo(f"If the isoseg command is not on QGIS's PATH, give its path in {_SETTING}.")
