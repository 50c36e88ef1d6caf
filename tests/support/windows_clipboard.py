"""Puts a file on the Windows clipboard or, given `-`, prints the clipboard."""

import ctypes
import sys

UNICODE_TEXT, MOVEABLE = 13, 2
user, kernel = ctypes.windll.user32, ctypes.windll.kernel32
user.GetClipboardData.restype = kernel.GlobalAlloc.restype = kernel.GlobalLock.restype = ctypes.c_void_p

assert user.OpenClipboard(None)
if sys.argv[1] == "-":
    memory = ctypes.c_void_p(user.GetClipboardData(UNICODE_TEXT))
    sys.stdout.buffer.write(ctypes.wstring_at(kernel.GlobalLock(memory)).encode())
else:
    with open(sys.argv[1], "rb") as file:
        data = (file.read().decode() + "\0").encode("utf-16-le")
    memory = ctypes.c_void_p(kernel.GlobalAlloc(MOVEABLE, len(data)))
    ctypes.memmove(kernel.GlobalLock(memory), data, len(data))
    kernel.GlobalUnlock(memory)
    assert user.EmptyClipboard() and user.SetClipboardData(UNICODE_TEXT, memory)
user.CloseClipboard()
