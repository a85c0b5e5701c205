"""Tomographic reconstruction and projection of NumPy, CuPy and PyTorch arrays.

Projections are (angle, row, column), volumes are (slice, row, column), and angles are degrees.
Keywords are the long options of the recon_mpi program, with _ for -. A result is float32, of the
same kind as the first argument and on its device. Mistakes raise ValueError.
"""

from ._library import library as _loaded
from ._plans import Plan, ProjectionPlan, find_center, project, reconstruct

__all__ = ["Plan", "ProjectionPlan", "find_center", "project", "reconstruct"]
__version__: str = _loaded.recon_version().decode()
