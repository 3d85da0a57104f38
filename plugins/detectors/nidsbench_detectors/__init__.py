"""The built-in detectors."""

from nidsbench import hookimpl

_DETECTORS = {
    "cnn": "supervised.cnn:CNN",
    "cnn-ae": "supervised.cnn_ae:CNNAutoencoder",
    "dnn": "supervised.dnn:DNN",
    "logistic": "supervised.logistic:Logistic",
    "random-forest": "supervised.random_forest:RandomForest",
    "xgboost": "supervised.xgboost:XGBoost",
    "autoencoder": "benign_only.autoencoder:Autoencoder",
    "isolation-forest": "benign_only.isolation_forest:IsolationForest",
}


@hookimpl
def nidsbench_detectors() -> dict[str, str]:
    return {name: f"{__name__}.{path}" for name, path in _DETECTORS.items()}
