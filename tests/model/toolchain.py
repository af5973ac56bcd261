"""Installs emscripten and TVM under the cache, and compiles TVM's wasm runtime with them.

It imports only the standard library, so that `make` can run it as a script while pip is still installing.
"""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

HOME = Path(__file__).resolve().parents[2] / ".cache/model"
EMSCRIPTEN = HOME / "emscripten"
TVM = HOME / "tvm"
RUNTIME = HOME / "runtime"
HEADERS = Path(__file__).parent / "headers"
RUNTIME_OBJECTS = [RUNTIME / f"{unit}.o" for unit in ("wasm_runtime", "tvmjs_support", "webgpu_runtime")]


class MissingToolchain(Exception):
    pass


def run(*command: str | Path) -> None:
    path = f"{EMSCRIPTEN / 'bin'}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(command, check=True, timeout=1200, env={**os.environ, "PATH": path})


def install_emscripten() -> None:
    if not (EMSCRIPTEN / "bin/emcc").exists():
        run(
            "micromamba", "create", "-qy", "-p", EMSCRIPTEN.resolve(), "-c", "conda-forge", "emscripten=4.0.9"
        )


def install_tvm() -> None:
    # TVM has its own environment because XGrammar pins another apache-tvm-ffi.
    if not (TVM / "bin/pip").exists():
        run(sys.executable, "-m", "venv", TVM)
    packages = ["apache-tvm==0.27.0.post1", "apache-tvm-ffi==0.1.16"]
    run(TVM / "bin/python", "-m", "pip", "install", "-q", "--no-compile", *packages)


def compile_runtime() -> None:
    """The wheels carry the runtime's sources, less the few headers that `headers/` supplies."""
    packages = next(TVM.glob("lib/python*/site-packages"))
    shutil.rmtree(RUNTIME, ignore_errors=True)
    for part in ("src", "include", "web/emcc"):
        shutil.copytree(packages / "tvm" / part, RUNTIME / part)
    shutil.copytree(HEADERS, RUNTIME, dirs_exist_ok=True)
    (RUNTIME / "3rdparty").mkdir()
    (RUNTIME / "3rdparty/tvm-ffi").symlink_to(packages / "tvm_ffi")

    # RPC, CPU sorting and FFI test functions need more missing headers, and web-llm calls none of them.
    unused = r"(?m)^#include.*(runtime/rpc/|rpc_local_session|contrib/sort|testing/testing).*$"
    sources = RUNTIME / "web/emcc"
    main, support = sources / "wasm_runtime.cc", sources / "tvmjs_support.cc"
    main.write_text(re.sub(unused, "", main.read_text()))
    support.write_text(re.sub(unused, "", support.read_text()).partition("\nnamespace tvm {")[0])

    ffi = packages / "tvm_ffi"
    includes = [RUNTIME, RUNTIME / "include", ffi / "include", ffi / "3rdparty/dlpack/include"]
    flags = ["-O1", "-std=c++17", "-w", *(f"-I{folder}" for folder in includes)]
    with ThreadPoolExecutor(2) as pool:
        list(
            pool.map(lambda o: run("emcc", *flags, "-c", sources / f"{o.stem}.cc", "-o", o), RUNTIME_OBJECTS)
        )


def prepare() -> None:
    if all(path.exists() for path in RUNTIME_OBJECTS):
        return
    if not (EMSCRIPTEN / "bin/emcc").exists() and not shutil.which("micromamba"):
        raise MissingToolchain("the web-llm test model needs micromamba on PATH, to install emscripten")
    try:
        with ThreadPoolExecutor(2) as pool:
            for install in [pool.submit(install_emscripten), pool.submit(install_tvm)]:
                install.result()
    except subprocess.SubprocessError as error:
        raise MissingToolchain(f"the web-llm test model's toolchain did not install: {error}") from error
    compile_runtime()


def link(model_objects: list[Path], output: Path) -> None:
    settings = [
        "WASM_BIGINT=1",
        "STANDALONE_WASM=1",
        "ERROR_ON_UNDEFINED_SYMBOLS=0",
        "ALLOW_MEMORY_GROWTH=1",
        "TOTAL_MEMORY=160MB",
        "STACK_SIZE=5MB",
    ]
    # -O2 fails in the binaryen that comes with this emscripten.
    flags = ["-O1", "--no-entry", *(f"-s{setting}" for setting in settings)]
    # conda-forge's emscripten has only this libc ready, and another takes half a minute to build.
    # The standalone library comes first, since it replaces parts of libc that would import JavaScript.
    libraries = ["-nolibc", "-lstandalonewasm", "-lc-debug", "-ldlmalloc-debug"]
    run("em++", *flags, *RUNTIME_OBJECTS, *model_objects, *libraries, "-o", output)


if __name__ == "__main__":
    with suppress(MissingToolchain):  # building a model reports it
        prepare()
