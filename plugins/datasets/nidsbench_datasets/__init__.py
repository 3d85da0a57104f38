"""The built-in datasets."""

from nidsbench import hookimpl


@hookimpl
def nidsbench_datasets() -> dict[str, str]:
    return {}
