"""Runs a WASI program under wasmtime, with this process's arguments, variables, streams and files."""

import os
import sys
from pathlib import Path

import wasmtime


def load(engine: wasmtime.Engine, program: Path) -> wasmtime.Module:
    """Compiling takes long, so the machine code is kept beside the program."""
    compiled = program.with_suffix(".cwasm")
    if not compiled.exists() or compiled.stat().st_mtime < program.stat().st_mtime:
        draft = compiled.with_suffix(f".{os.getpid()}")
        draft.write_bytes(wasmtime.Module.from_file(engine, program).serialize())
        draft.replace(compiled)
    return wasmtime.Module.deserialize_file(engine, str(compiled))


def main() -> int:
    config = wasmtime.Config()
    config.cranelift_opt_level = "none"
    engine = wasmtime.Engine(config)

    wasi = wasmtime.WasiConfig()
    wasi.argv = sys.argv[1:]
    wasi.env = list({**os.environ, "PWD": os.getcwd()}.items())
    wasi.inherit_stdin()
    wasi.inherit_stdout()
    wasi.inherit_stderr()
    wasi.preopen_dir("/", "/")

    store = wasmtime.Store(engine)
    store.set_wasi(wasi)
    linker = wasmtime.Linker(engine)
    linker.define_wasi()
    start = linker.instantiate(store, load(engine, Path(sys.argv[1]))).exports(store)["_start"]
    assert isinstance(start, wasmtime.Func)
    try:
        start(store)
    except wasmtime.ExitTrap as exit:
        return int(exit.code)
    return 0


if __name__ == "__main__":
    sys.exit(main())
