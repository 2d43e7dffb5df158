"""Writes the files here with NumPy, so that the tests do not rest on our own writer."""
import numpy as np

ramp = np.arange(24).reshape(2, 3, 4) - 5
arrays = {f"{order}_{code}": ramp.astype(sign + code)
          for order, sign in (("little", "<"), ("big", ">"))
          for code in ("f2", "f4", "f8", "i1", "i2", "i4", "i8")}
arrays["fortran_f4"] = np.asfortranarray(ramp.astype(">f4"))
np.savez_compressed("ramps.npz", **arrays)
np.save("half.npy", np.array([1, -2.5, 65504], np.float16))
np.save("flag.npy", np.array(True))
