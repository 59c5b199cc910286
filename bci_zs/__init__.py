"""A real-time zero-shot brain-computer interface decoder.

The public names load on first use, so that a command pays only for the libraries it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bci_zs.errors import InputError as InputError
    from bci_zs.io.model_file import load_model as load_model
    from bci_zs.io.tables.attributes import read_attributes as read_attributes
    from bci_zs.models.decoder import ZeroShotDecoder as ZeroShotDecoder
    from bci_zs.models.parcels.estimators import (
        SupervisedClusteringClassifier as SupervisedClusteringClassifier,
    )
    from bci_zs.models.parcels.estimators import (
        SupervisedClusteringRegressor as SupervisedClusteringRegressor,
    )

_HOMES = {
    "InputError": "errors",
    "load_model": "io.model_file",
    "read_attributes": "io.tables.attributes",
    "ZeroShotDecoder": "models.decoder",
    "SupervisedClusteringClassifier": "models.parcels.estimators",
    "SupervisedClusteringRegressor": "models.parcels.estimators",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bci_zs' has no attribute {name!r}")
    return getattr(import_module(f"bci_zs.{_HOMES[name]}"), name)
