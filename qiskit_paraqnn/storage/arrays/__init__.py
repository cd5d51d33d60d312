"""Readers of arrays, in files and in memory. Each goes through xarray to `Table`s."""
