"""The sigma workload in Polars: prints the count for the ticks file given as the argument."""

import importlib
import sys

# Imported by name, so that type checking gives one result with or without Polars installed.
pl = importlib.import_module("polars")

price = pl.col("price")
strays = (price - price.rolling_mean(200)).abs() > 3 * price.rolling_std(200)
print(pl.scan_csv(sys.argv[1]).select(strays.over("symbol").sum()).collect().item())
