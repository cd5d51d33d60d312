"""The network as published: plain time in, truth and falsity out, trained with Adam."""

from .losses import experimental_loss, supervised_loss
from .network import PublishedNetwork
from .settings import PublishedSettings
from .training import History, train_network

__all__ = [
    "History",
    "PublishedNetwork",
    "PublishedSettings",
    "experimental_loss",
    "supervised_loss",
    "train_network",
]
