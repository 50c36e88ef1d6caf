"""Copies `../bundle` to the Windows clipboard and, once `../answered` exists, prints the clipboard."""

import ctypes
import sys
import time
from pathlib import Path

UNICODE_TEXT, MOVEABLE = 13, 2
user, kernel = ctypes.windll.user32, ctypes.windll.kernel32
user.GetClipboardData.restype = kernel.GlobalAlloc.restype = kernel.GlobalLock.restype = ctypes.c_void_p

data = (Path("../bundle").read_bytes().decode() + "\0").encode("utf-16-le")
memory = ctypes.c_void_p(kernel.GlobalAlloc(MOVEABLE, len(data)))
ctypes.memmove(kernel.GlobalLock(memory), data, len(data))
kernel.GlobalUnlock(memory)
assert user.OpenClipboard(None) and user.EmptyClipboard() and user.SetClipboardData(UNICODE_TEXT, memory)
user.CloseClipboard()
Path("../copied").touch()

while Path("../bundle").exists() and not Path("../answered").exists():
    time.sleep(0.05)

assert user.OpenClipboard(None)
memory = ctypes.c_void_p(user.GetClipboardData(UNICODE_TEXT))
sys.stdout.buffer.write(ctypes.wstring_at(kernel.GlobalLock(memory)).encode())
user.CloseClipboard()
