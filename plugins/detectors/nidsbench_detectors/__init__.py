"""The built-in detectors."""

from nidsbench import hookimpl


@hookimpl
def nidsbench_detectors() -> dict[str, str]:
    return {}
