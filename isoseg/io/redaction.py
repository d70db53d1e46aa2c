"""Keeping the secrets of signed URLs out of names, messages and logs."""

import logging
import re
from collections import deque

_SECRETS = re.compile(
    r"""
      (?<=://) [^/\s]+ @                                   # user:password@
    | \? (?<!vsicurl\?) (?=[\w%]) [^\s"']* [^\s"',:;.)]    # a query; GDAL may quote it without the host
    | (?<=/vsicurl) \? [^\s"']+                            # GDAL's options, headers among them
    | [^\s'"]+ ,\ (?=band\ \d+:\ IReadBlock)             # GDAL's "file name": all after the last slash
    | \b password= (?:'[^']*'|\S+)                         # a database connection
    """,
    re.VERBOSE | re.IGNORECASE,
)
_query_tails: deque[str] = deque(maxlen=1000)


def remember_secret(url: str) -> None:
    """GDAL calls a file by what follows its last slash, which may be the end of a signature."""
    _, slash, tail = url.partition("?")[2].rpartition("/")
    if slash and len(tail) > 3 and tail not in _query_tails:
        _query_tails.append(tail)


def redact(text: str) -> str:
    """`text` without the query strings and passwords of any URLs in it."""
    text = _SECRETS.sub("", text)
    for tail in _query_tails.copy():
        text = text.replace(tail, "")
    return text


def redact_logs(*loggers: str) -> None:
    """Redact whatever these loggers are given from now on."""
    for name in loggers:
        logging.getLogger(name).addFilter(_redact_record)


def _redact_record(record: logging.LogRecord) -> bool:
    record.msg, record.args = redact(record.getMessage()), ()
    return True
