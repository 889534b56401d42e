"""Labels, tables and Dask as users bring them, binning and simulation."""
