from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pathcoder.serving import pipes


@pytest.mark.parametrize("count", [0, 3, 1500])
def test_arrays_of_any_number_and_size_arrive_whole_aligned_and_writable(count):
    arrays = [np.arange(size, dtype=("u1", "f4", "i8")[size % 3]) for size in range(count)]
    arrays.append(np.arange(600_000.0).reshape(-1, 6)[:, ::2])
    ours, theirs = pipes.pair()
    with ours, theirs, ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: [pipes.send(ours, each) for each in (("odd", arrays), "next")])
        (word, received), following = pipes.receive(theirs), pipes.receive(theirs)

    assert (word, following) == ("odd", "next")
    for given, wanted in zip(received, arrays, strict=True):
        np.testing.assert_array_equal(given, wanted, strict=True)
        assert given.flags.aligned and given.flags.writeable


def test_the_end_of_the_other_side_is_told():
    ours, theirs = pipes.pair()
    with theirs, pytest.raises(EOFError):
        with ours:
            ours.sendall(b"cut")
        pipes.receive(theirs)
