"""Removal of spatially correlated noise from columns that lie on a surface."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin

from featroles.arrays import Floats, Ints
from featroles.errors import InputError
from featroles.estimators.validation import checked_rows, positive_or_none
from featroles.learners.spatial_noise import fit_noise_filter
from featroles.parallel import serial_blas


class SpatialDenoiser(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Subtract from each row a smooth field over its columns' positions, such as a microarray's.

    It assumes that neighbouring spots share noise but not signal.

    Parameters
    ----------
    coordinates : array of shape (columns, 2), optional
        Each column's (x, y), in any layout; one or three dimensions work too. Without them the
        columns are evenly spaced along a line, as in a spectrum.
    calibrants : list of int, optional
        The 0-based positions of columns that carry almost no signal. They share one variance.
    width : float, optional
        The kernel is ``exp(-distance**2 / (2 * width**2))``. By default the most likely is used.

    Attributes
    ----------
    width_ : float
    variances_ : array of shape (columns,)
        The variance of each spot's own signal.
    """

    def __init__(
        self, coordinates: Any = None, calibrants: Any = None, *, width: float | None = None
    ) -> None:
        self.coordinates = coordinates
        self.calibrants = calibrants
        self.width = width

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        X = checked_rows(self, X, reset=True)
        n, p = X.shape
        if n < 2:
            raise InputError("The spots' variances cannot be estimated from 1 sample. Add rows.")
        pools = np.arange(p)
        pools[self._calibrants(p)] = p
        width = positive_or_none("width", self.width)
        with serial_blas():
            self.filter_ = fit_noise_filter(X, self._coordinates(p), pools, width)
        self.width_, self.variances_ = self.filter_.width, self.filter_.variances
        return self

    def transform(self, X: Any) -> Floats:
        X = checked_rows(self, X)
        return self.filter_.remove(X)

    def _coordinates(self, p: int) -> Floats:
        try:
            given = np.arange(p) if self.coordinates is None else self.coordinates
            coordinates = np.asarray(given, dtype=np.float64)
        except TypeError, ValueError:
            raise InputError("coordinates must be numbers. Give one (x, y) per column.") from None
        if coordinates.ndim > 2 or coordinates.shape[:1] != (p,) or not coordinates.size:
            raise InputError(
                f"coordinates has shape {coordinates.shape}, but there are {p} columns. "
                "Give one (x, y) per column."
            )
        if not np.isfinite(coordinates).all():
            raise InputError("coordinates has missing or infinite values. Give every spot a place.")
        return coordinates.reshape(p, -1)

    def _calibrants(self, p: int) -> Ints:
        given = np.asarray([] if self.calibrants is None else self.calibrants).ravel()
        if len(given) and (given.dtype.kind not in "iu" or given.min() < 0 or given.max() >= p):
            raise InputError(f"calibrants must be column positions, from 0 to {p - 1}.")
        return given.astype(np.intp)
