"""The built-in datasets."""

from nidsbench import hookimpl


@hookimpl
def nidsbench_datasets() -> dict[str, str]:
    return {
        "demo-office": "nidsbench_datasets.demo.office:DemoOffice",
        "demo-iot": "nidsbench_datasets.demo.iot:DemoIoT",
    }
