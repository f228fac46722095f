"""A certificate as one HTML page that needs no other file."""

from __future__ import annotations

import base64
import datetime
from pathlib import Path

import jinja2

from .. import plots
from .._files import PathLike, check_output, checksum, write_text
from .._version import __version__
from .certificate import Certificate


def write_report(certificate: Certificate, path: PathLike, files: list[PathLike]) -> None:
    check_output(path, files)
    template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True).render(
        certificate=certificate,
        sections=certificate._sections(),
        picture=base64.b64encode(plots.as_png(plots.certificate(certificate))).decode(),
        checksums=[(Path(file).name, checksum(file)) for file in files],
        version=__version__,
        date=datetime.date.today().isoformat(),
    )
    write_text(path, page)
