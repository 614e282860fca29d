"""Kernels of this very Python, whatever others the machine has, and notebooks run in them by papermill."""

import atexit
import logging
import os
import shutil
import tempfile
import threading
from pathlib import Path
from typing import Any

from ipykernel.kernelspec import RESOURCES, get_kernel_dict
from jupyter_client.asynchronous import AsyncKernelClient
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager, NoSuchKernel
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from traitlets import Dict

from pricelab.errors import InputError
from pricelab.options import FOR_PAPER
from pricelab.prices.sources import SNAPSHOT, Source, snapshot_text

_RUNNING: list[_Kept] = []
_THREAD = threading.local()
_ARGUMENTS = ["--HistoryManager.enabled=False", "--IPKernelApp.exec_lines=import helpers.page, helpers.figures"]
_MOST_NOTEBOOKS = 500  # then a new kernel, in case some library leaks
# What outlives a notebook is its libraries. Freezing them keeps the collection after each of the next ones quick.
_CLEAR = """
import gc, os, sys, pricelab.repeats
pricelab.repeats.remember_for({subject!r})
for name in [name for name in os.environ if name.startswith("PRICELAB_")]:
    del os.environ[name]
os.environ.update({settings!r})
if "ipywidgets" in sys.modules:
    sys.modules["ipywidgets"].Widget.close_all()
(lambda shell, gc: (shell.reset(), gc.collect(), gc.freeze()))(get_ipython(), gc)
"""
_LAUNCH = threading.Lock()


class OwnKernel(KernelSpecManager):
    """Offers one kernel, and neither reads nor changes those that are registered."""

    environment = Dict()

    def find_kernel_specs(self) -> dict[str, str]:
        return {"python3": str(RESOURCES)}

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        if kernel_name != "python3":
            raise NoSuchKernel(kernel_name)
        spec = get_kernel_dict() | {"display_name": "Python 3 (pricelab)", "env": self.environment}
        return KernelSpec(resource_dir=str(RESOURCES), **spec)


class _KeptClient(AsyncKernelClient):
    """Connects once. nbclient would connect again, and wait a fifth of a second, for each notebook."""

    ready = False

    def start_channels(self, *args: Any, **kwargs: Any) -> None:
        if not self.ready:
            super().start_channels(*args, **kwargs)

    async def wait_for_ready(self, timeout: float | None = None) -> None:
        if not self.ready:
            await super().wait_for_ready(timeout)
            self.ready = True


class _Kept(AsyncKernelManager):
    """A kernel that runs one notebook after another, so that the libraries are imported once.

    It runs in an empty folder, where no `helpers.py` can shadow ours.
    """

    def __init__(self) -> None:
        self.folder, self.notebooks = tempfile.mkdtemp(prefix="pricelab-"), 0
        # No profile of the user's may change a result. Sockets in a private folder need no free port.
        specs = OwnKernel(environment={"IPYTHONDIR": self.folder})
        local = os.name == "posix" and len(self.folder) < 90
        # Windows has only TCP, over which a kernel warns unless it is encrypted.
        sockets = {"transport": "ipc", "ip": f"{self.folder}/k"} if local else {"transport_encryption": "auto"}
        contact = f"{self.folder}/k.json"
        super().__init__(kernel_name="python3", kernel_spec_manager=specs, connection_file=contact, **sockets)
        self.client_factory = _KeptClient
        with _LAUNCH:
            _RUNNING.append(self)
            run_sync(self.start_kernel)(cwd=self.folder, extra_arguments=_ARGUMENTS)
        self.connection = super().client()
        self.connection.start_channels()

    def client(self, **_: Any) -> Any:
        return self.connection

    def clear(self, settings: dict[str, str], subject: str) -> None:
        """Forget the last notebook, and take the settings of the next."""
        code = _CLEAR.format(settings=settings, subject=subject)
        reply = run_sync(self.connection.execute_interactive)(code, silent=True, store_history=False, timeout=60)
        if reply["content"]["status"] != "ok":
            raise RuntimeError(f"The kernel could not be cleared: {reply['content'].get('evalue')}")

    def end(self) -> None:
        self.connection.stop_channels()
        if self.has_kernel:
            run_sync(self.shutdown_kernel)(now=True)
        shutil.rmtree(self.folder, ignore_errors=True)
        _RUNNING.remove(self)


def own_kernel() -> _Kept:
    """This thread's kernel. A new one starts in the background."""
    kernel = getattr(_THREAD, "kernel", None)
    if kernel and (kernel.notebooks >= _MOST_NOTEBOOKS or not run_sync(kernel.is_alive)()):
        kernel.end()
        kernel = None
    _THREAD.kernel = kernel or _Kept()
    return _THREAD.kernel


def execute(
    name: str, text: str, parameters: dict[str, Any], sources: dict[str, Source], for_paper: bool = False
) -> Any:
    """The executed notebook. After any failure, the next one gets a new kernel."""
    kernel = own_kernel()
    import nbformat
    import papermill

    logging.getLogger("papermill").setLevel(logging.ERROR)
    snapshot = Path(kernel.folder, "sources.json")
    snapshot.write_text(snapshot_text(sources))
    settings = {name: value for name, value in os.environ.items() if name.startswith("PRICELAB_")}
    subject = repr([settings, [(text, source.kind, source.sha256) for text, source in sources.items()]])
    try:
        run_sync(kernel.connection.wait_for_ready)(60)
        kernel.clear(settings | {SNAPSHOT: str(snapshot), FOR_PAPER: "1" * for_paper}, subject)
        kernel.notebooks += 1
        source = nbformat.v4.reads(text)
        return papermill.execute_notebook(
            source, None, parameters, kernel_name="python3", progress_bar=False, km=kernel
        )
    except BaseException as error:
        _THREAD.kernel = None
        kernel.end()
        if not isinstance(error, papermill.PapermillExecutionError):
            raise
        if error.ename in ("InputError", "NoDataError"):
            raise InputError(error.evalue) from None
        raise RuntimeError(f"{name}, cell {error.exec_count}: {error.ename}: {error.evalue}") from None


@atexit.register
def kill_all() -> None:
    """For a process that is about to exit: no kernel outlives it, and no new one starts."""
    _LAUNCH.acquire(timeout=10)
    for kernel in _RUNNING:
        if process := getattr(kernel.provisioner, "process", None):
            process.kill()
        shutil.rmtree(kernel.folder, ignore_errors=True)
