from nidsbench import hookimpl


@hookimpl
def nidsbench_detectors():
    # Named rather than imported, so that it loads only when it is used.
    return {"hbos": "nidsbench_hbos.detector:HBOS"}
