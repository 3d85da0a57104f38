"""From files to `Flows`: the data model, finding datasets, sampling, and the prepared table."""
