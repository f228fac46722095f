"""A certificate as one HTML page that needs no other file."""

from __future__ import annotations

import base64
import datetime
import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2

from .. import plots
from .._files import PathLike, check_output, checksum, write_text
from .._version import __version__
from ..datasets.runs import run_files
from . import figure, remarks, wording
from .subject import legible

if TYPE_CHECKING:
    from .certificate import Certificate

MOST_PRINTED_LINES = 60  # of file names. A longer list is folded, and one checksum stands for it.
LETTERS_PER_LINE = 40


def write_report(certificate: Certificate, path: PathLike, files: list[PathLike]) -> None:
    paths = run_files(files)
    check_output(path, paths, "report")
    checksums = [(legible(file.name), checksum(file)) for file in paths]
    listing = "".join(sorted(f"{digest}\n" for _, digest in checksums))
    template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True).render(
        found=certificate,
        wording=wording,
        remarks=remarks,
        picture=base64.b64encode(plots.as_png(plots.styled(figure.draw)(certificate))).decode(),
        checksums=checksums,
        folded=sum(1 + len(name) // LETTERS_PER_LINE for name, _ in checksums) > MOST_PRINTED_LINES,
        checksum_of_all=hashlib.sha256(listing.encode()).hexdigest(),
        version=__version__,
        date=datetime.date.today().isoformat(),
    )
    write_text(path, page, "report")
