"""The layouts that are recognised from a header. Of two that fit equally well, the first wins."""

from nidsbench_datasets.layouts import argus, cic, iscx, kdd, netflow, zeek

LAYOUTS = (
    iscx.LAYOUT,
    cic.ORIGINAL,
    cic.IMPROVED,
    argus.LAYOUT,
    netflow.LAYOUT,
    kdd.LAYOUT,
    zeek.LAYOUT,
)
