import io
import os
import stat
from pathlib import Path

import numpy as np
import pytest

from pacdgp import InputError
from pacdgp._files import check_output, write_text
from pacdgp.cli.common import write_csv

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs file modes and symbolic links")


def arrays(**content):
    np.savez(buffer := io.BytesIO(), **content)
    return buffer.getvalue()


CONTENT = {
    "model": (Path(__file__).parent / "files/format1_ss.npz").read_bytes(),
    "table": b"step,mean,variance\n0,1.5,0.1\n",
    "report": b"<!DOCTYPE html>\n<p>Certificate</p>",
    "figure": b"\x89PNG\r\n\x1a\n",
    "a measured record": b"u,y\n1,2\n",
    "measured arrays": arrays(u=[1, 2], y=[3, 4]),
}
SUFFIXES = {"model": ".npz", "table": ".csv", "report": ".html", "figure": ".png"}


@pytest.mark.parametrize("kind", SUFFIXES)
@pytest.mark.parametrize("existing", CONTENT)
def test_an_output_replaces_only_its_own_kind(tmp_path, kind, existing):
    for name in ("old", f"old{SUFFIXES[kind]}"):
        (path := tmp_path / name).write_bytes(CONTENT[existing])
        if existing == kind:
            write_text(path, "new", kind)
        else:
            with pytest.raises(InputError, match=f"not a {kind}"):
                write_text(path, "new", kind)
        assert path.read_bytes() == (b"new" if existing == kind else CONTENT[existing])


@pytest.mark.parametrize(
    ("name", "kind"),
    [("cert.pdf", "report"), ("mine.CSV", "model"), ("a.xlsx", "table"), ("a.csv.gz", "table")],
)
def test_a_name_gets_no_other_format(tmp_path, name, kind):
    with pytest.raises(InputError, match=f"ends in {SUFFIXES[kind]}"):
        check_output(tmp_path / name, kind=kind)


def test_a_name_that_promises_no_format_is_free(tmp_path):
    (tmp_path / "empty").touch()
    for name in ("model", "model.v2", "empty"):
        write_text(tmp_path / name, "new", "model")
        assert (tmp_path / name).read_text() == "new"


def test_a_table_replaces_its_earlier_self(tmp_path):
    for value in (1, 2):
        write_csv({"step": [0], "mean": [value], "variance": [3]}, tmp_path / "a.tsv")
    assert (tmp_path / "a.tsv").read_text() == "step\tmean\tvariance\n0\t2\t3\n"


@posix_only
def test_writing_keeps_the_mode_and_follows_a_link(tmp_path):
    (tmp_path / "store").mkdir()
    (link := tmp_path / "link.txt").symlink_to(target := tmp_path / "store/a.txt")
    write_text(link, "old")
    target.chmod(0o640)
    write_text(link, "new")
    assert link.is_symlink() and target.read_text() == "new"
    assert stat.S_IMODE(target.stat().st_mode) == 0o640
    assert list(target.parent.iterdir()) == [target]
