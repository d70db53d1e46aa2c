"""Keeping the secrets of signed URLs out of names, messages and logs."""

import logging
import re

_SECRETS = re.compile(
    r"""
      (?<=://) [^/\s]+ @                                   # user:password@
    | \? (?<!vsicurl\?) (?=[\w%]) [^\s"']* [^\s"',:;.)]    # a query; GDAL may quote it without the host
    | (?<=/vsicurl) \? [^\s"']+                            # GDAL's options, headers among them
    | \b password= (?:'[^']*'|\S+)                         # a database connection
    """,
    re.VERBOSE | re.IGNORECASE,
)


def redact(text: str) -> str:
    """`text` without the query strings and passwords of any URLs in it."""
    return _SECRETS.sub("", text)


def redact_logs(*loggers: str) -> None:
    """Redact whatever these loggers are given from now on."""
    for name in loggers:
        logging.getLogger(name).addFilter(_redact_record)


def _redact_record(record: logging.LogRecord) -> bool:
    record.msg, record.args = redact(record.getMessage()), ()
    return True
