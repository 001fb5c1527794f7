"""Writes sample array files with NumPy into the folder that is given."""

import sys
from pathlib import Path

import numpy as np


def main(folder: Path) -> None:
    counting = np.arange(12, dtype="<f4").reshape(2, 3, 2)
    np.savez_compressed(
        folder / "kinds.npz",
        f4=counting,
        big_f8_fortran=np.asfortranarray(counting.astype(">f8")),
        big_i2=np.array([-300, 7], dtype=">i2"),
        i8=np.array([-(2**31), 5], dtype="<i8"),
        u8=np.array([2**32 - 1], dtype="<u8"),
        bool=np.array([True, False]),
        f2=np.array([-1.5, 2**-24, np.inf, np.nan], dtype="<f2"),
        scalar=np.array(2.5),
        empty=np.zeros((0, 3), dtype="<f4"),
    )
    with open(folder / "version2.npy", "wb") as file:
        np.lib.format.write_array(file, counting, version=(2, 0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
