"""Where simulations run. Each has its own seed, so the place does not change the result."""

from collections.abc import Iterator
from contextlib import contextmanager

from joblib import Parallel, parallel_config

from panelscale.errors import InputError
from panelscale.numerics.threads import one_thread

_CONNECT_SECONDS = 10


@contextmanager
def workers(dask: str | None) -> Iterator[Parallel]:
    """This computer's cores, or the Dask cluster whose scheduler is at the address `dask`."""
    if dask is None:
        # The fits release the GIL, and a thread need not load and compile them again.
        with one_thread(), Parallel(n_jobs=-1, prefer="threads", return_as="generator") as parallel:
            yield parallel
        return
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ImportError:
        raise InputError("--dask needs an extra: pip install 'panelscale[dask]'.") from None
    try:
        get_address_host_port(dask)  # given a malformed one, Client hangs on when Python exits
        client = Client(dask, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, NotImplementedError) as error:
        raise InputError(
            f"No Dask scheduler answers at '{dask}'. Give its address as tcp://HOST:PORT."
        ) from error
    with client, parallel_config("dask", client=client):
        try:
            client.wait_for_workers(1, _CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(f"The Dask cluster at '{dask}' has no workers. Start one.") from None
        yield Parallel(n_jobs=-1)
