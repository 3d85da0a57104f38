"""The built-in attacks."""

from nidsbench import hookimpl


@hookimpl
def nidsbench_attacks() -> dict[str, str]:
    return {}
