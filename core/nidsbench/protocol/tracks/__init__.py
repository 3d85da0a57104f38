"""The measurements. Each is a function from a split and a trained model to a `Measurement`."""
