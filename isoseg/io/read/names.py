"""Between what users type and the names that GDAL opens."""

import os
import re
from pathlib import Path

_WEB = re.compile(r"(https?|ftp)://", re.IGNORECASE)
_REMOTE = re.compile(r"\b(https?|ftp|s3|gs|az|oss)://|/vsi(curl|s3|gs|az|adls|oss|swift|hdfs|webhdfs)", re.I)
# Two letters at least, for C:\scene.tif is a path.
_GDAL_SYNTAX = re.compile(r"/vsi|[a-z][\w+]+:", re.IGNORECASE)
_ENVI_SUFFIXES = ("", ".dat", ".img", ".bsq", ".bil", ".bip", ".raw", ".bin")


def is_remote(name: str) -> bool:
    return _REMOTE.search(name) is not None


def is_path(name: str) -> bool:
    """Whether this is a plain local path, rather than a URL or a name such as NETCDF:file.nc:red."""
    return _GDAL_SYNTAX.match(name) is None or os.path.lexists(name)


def gdal_name(name: str) -> str:
    """A name that GDAL opens from any working directory."""
    if is_path(name):
        path = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 (pathlib raises on ~nobody)
        if path.suffix.lower() == ".hdr":  # ENVI's users know a raster by its header.
            beside = (Path(f"{path.with_suffix('')}{suffix}") for suffix in _ENVI_SUFFIXES)
            path = next(filter(Path.is_file, beside), path)
        return f"/vsigzip/{path}" if path.suffix.lower() == ".gz" and path.is_file() else str(path)
    return f"/vsicurl/{name}" if _WEB.match(name) else name


def local_file(name: str) -> str | None:
    """The file on disk behind a name that GDAL lists: itself, or the archive that holds it."""
    if is_remote(name):
        return None
    if not name.startswith("/vsi") and not is_path(name):
        quoted = re.search(r'"(.+)"', name)
        name = quoted[1] if quoted else name.partition(":")[2].rpartition(":")[0]
    path = Path(re.sub(r"^(?:/vsi\w+/)+(?:\{(.*?)\})?", r"\1", name)).absolute()
    return next((str(part) for part in (path, *path.parents) if os.path.isfile(part)), None)  # noqa: PTH113
