"""Writes the test's files with NumPy. Run it in this folder."""

import numpy as np

counts = np.arange(24).reshape(2, 3, 4)
arrays = {"fortran": np.asfortranarray(counts - 5.0), "bool": counts % 2 == 1}
for descr in ["u1", "<u2", ">u4", "<u8"]:
    arrays[descr] = (counts * 11).astype(descr)
for descr in ["i1", ">i2", "<i4", "<i8", "<f2", "<f4", ">f4", ">f8"]:
    arrays[descr] = (counts - 5).astype(descr)
np.savez_compressed("types.npz", **arrays, objects=np.array([{}]), complex=np.array([1j]), records=np.zeros(1, "i4,f4"))
np.savez("plain.npz", matrix=np.float32([[1.5, 2], [3, -4]]), scalar=np.int64(7), names=np.array(["é", "猫.png"]))
