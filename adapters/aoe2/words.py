"""Little-endian reads for kernels. The caller has checked that the bytes exist."""

import numpy as np

from ...kernel import inner, wide


@inner
def u8(data: bytes, at: int) -> int:
    # An unsigned index spares the test for a negative one, so that neighbouring reads merge.
    return wide(data[np.uint64(at)])


@inner
def u16(data: bytes, at: int) -> int:
    return u8(data, at) | u8(data, at + 1) << 8


@inner
def u32(data: bytes, at: int) -> int:
    return u16(data, at) | u16(data, at + 2) << 16


@inner
def i32(data: bytes, at: int) -> int:
    return (u32(data, at) ^ 0x8000_0000) - 0x8000_0000


@inner
def f32(data: bytes, at: int) -> np.float32:
    return np.uint32(u32(data, at)).view(np.float32)
