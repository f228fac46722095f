"""Certificates for a trained model, from runs that were measured after it was trained."""

from .certificate import Certificate
from .issuing import certify

__all__ = ["Certificate", "certify"]
