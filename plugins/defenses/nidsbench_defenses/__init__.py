"""The built-in defenses."""

from nidsbench import hookimpl


@hookimpl
def nidsbench_defenses() -> dict[str, str]:
    return {}
