"""The mirror's data set, and the summaries from which its chapter is drawn."""

import numpy as np
import pytest

from pacdgp import InputError, datasets
from pacdgp.datasets.downloads import is_present

needs_data = pytest.mark.skipif(not is_present("y_100mV_train.npy"), reason="it is not fetched")


@needs_data
def test_the_data_set_is_the_first_output_of_each_record():
    data = datasets.load("mirror")
    assert (data.train.y.shape, data.test.y.shape) == ((6 * 8192, 2), (3 * 8192,))
    assert (data.start, data.test.output_unit, data.test.sample_time) == ("fresh", "µm", 1 / 6400)
    for name, record, periods in (("train", data.train, slice(None)), ("test", data.test, 0)):
        u, y = datasets.mirror_arrays(name)
        assert len(record.parts()) == u.shape[2]
        for index, part in enumerate(record.parts()):
            np.testing.assert_array_equal(part.y, 1e6 * y[:, 0, index, periods])
            np.testing.assert_array_equal(part.u, u[:, :, index, 0])
        assert np.std(u[..., 0] - u[..., 1]) < 4e-4 * u.std()


def test_an_unknown_part_is_refused():
    with pytest.raises(InputError, match="train"):
        datasets.mirror_arrays("training")
