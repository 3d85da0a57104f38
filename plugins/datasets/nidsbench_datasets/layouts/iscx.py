"""ISCXFlowMeter, the forerunner of CICFlowMeter: times and rates only."""

from nidsbench import Column, Schema
from nidsbench_datasets.tables.layout import Layout

_STATISTICS = ("min", "max", "mean", "std")
_RATES = {"flow_bytes_per_s": "bytes/s", "flow_packets_per_s": "packets/s"}
_SIZE_TIMING = ("size-timing",)

_COLUMNS = (
    Column("protocol", "IP protocol number", "category"),
    Column("duration", "µs", views=_SIZE_TIMING),
    *(Column(name, unit, views=_SIZE_TIMING) for name, unit in _RATES.items()),
    *(
        Column(f"{stem}_{statistic}", "µs", views=_SIZE_TIMING)
        for stem in ("flow_iat", "fwd_iat", "bwd_iat", "active", "idle")
        for statistic in _STATISTICS
    ),
    Column("src_port", role="shortcut"),
    Column("dst_port", role="shortcut"),
)

_SPELLINGS = {
    "duration": ["Flow Duration"],
    **{
        f"{stem}_{statistic}": [f"{statistic}_{stem}"]
        for stem in ("flow_iat", "active", "idle")
        for statistic in _STATISTICS
    },
    # The ARFF files misname these: "total" holds the minimum, "min" the maximum, and so on.
    **{
        f"{way}_iat_{held}": [f"{named}_{way[0]}iat"]
        for way in ("fwd", "bwd")
        for held, named in zip(_STATISTICS, ("total", "min", "max", "mean"), strict=True)
    },
}

LAYOUT = Layout(
    "ISCXFlowMeter",
    Schema(_COLUMNS),
    _SPELLINGS,
    benign=("nontor", "non-tor"),
    optional=tuple(_RATES),
)
