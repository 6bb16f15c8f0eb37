"""Writes the same few measurements as pandas, polars and DuckDB store them, in many ways.

Rail 0 takes 1 µs and rail 1 takes 3 µs. The nights are 2026-03-28 and 2026-03-30, between which Europe's clocks change.
"""

import datetime as dt
import pathlib

import duckdb
import pandas as pd
import polars as pl

base = pd.DataFrame(
    {"src_host": "a", "dst_host": "b", "size_bytes": 8, "time_s": [1e-6, 3e-6] * 10, "side": [0, 1] * 10}
)
side = base.pop("side")


def two(first, second):
    return side.map({0: first, 1: second})


def write(name, **more):
    base.assign(**more).to_parquet(f"{name}.parquet")


def duck(name, columns, options=""):
    duckdb.register("t", base.assign(side=side))
    duckdb.sql(f"copy (select * exclude (side), {columns} from t) to '{name}' ({options or 'format parquet'})")


def polars(*columns):
    return pl.from_pandas(base).with_columns(*columns)


# Columns that separate series.
write("rail", rail=side)
write("rail-float", rail=side.astype(float))
write("category", cable=two("old", "new").astype("category"))
write("text-and-null", cable=two(None, "new"))
write("boolean", cuda=side == 1)
base.assign(cuda=side == 1).to_parquet("boolean-v2.parquet", data_page_version="2.0")
write("labels", labels=two("rail=0, mpi=x", "mpi=x,rail=1"))
write("labels-bare", labels=two("before", "after"))
write("labels-and-column", labels="rail=0", rail=side)
write("big-ids", run_id=side + 2**60)
write("spelled", **{"Run ID": two("r1", "r2"), "np": 2})
pd.concat({"before": base[side == 0], "after": base[side == 1]}).to_parquet("concat.parquet")
polars(pl.Series("mpi", two("ompi", "mpich").tolist(), pl.Enum(["ompi", "mpich"]))).write_parquet("enum.parquet")
duck("duck-rail.parquet", "side::utinyint as rail, 1.5 as version")
pathlib.Path("files").mkdir()
for value, cable in enumerate(["old", "new"]):
    base[side == value].assign(cable=cable).to_parquet(f"files/{value}.parquet")

# Columns that are passed over.
write("remarks", note=[f"row {i}" for i in base.index], load=base.index / 7, site="x")
write("nested", config=[{"mpi": "x"}] * len(base), cpus=[[0, 1]] * len(base))
base.sample(frac=1, random_state=1).to_parquet("shuffled.parquet")

# Times as durations.
write("timedelta", time_s=pd.to_timedelta(two(1, 3), unit="us"), rail=side)
polars(pl.Series("time_s", two(1, 3).tolist(), pl.Duration("us")), pl.Series("rail", side)).write_parquet(
    "duration.parquet"
)

# Folders.
railed = base.assign(rail=side)
railed.to_parquet("by-pandas", partition_cols=["rail"])
pathlib.Path("by-pandas/_SUCCESS").touch()
pl.from_pandas(railed).write_parquet("by-polars", partition_by="rail")
base.assign(cable=two("a/b c", None)).to_parquet("by-odd-values", partition_cols=["cable"])
duck("by-duckdb", "side as rail", "format parquet, partition_by (rail, src_host, size_bytes)")
duck("by-csv", "side as rail", "format csv, partition_by (rail, src_host, dst_host)")
duck("by-op", "if(side = 0, 'pingpong', 'bcast') as op", "format parquet, partition_by op")
duck("by-op-csv", "if(side = 0, 'PingPong', 'Bcast') as op, 'r' as run_id", "format csv, partition_by (op, run_id)")
duck("by-status", "if(side = 0, 'ok', 'warmup') as status", "format parquet, partition_by status")
duck("by-night", "date '2026-03-28' + 2 * side::int as night", "format parquet, partition_by night")
duck("by-date-csv", "date '2026-03-28' + 2 * side::int as date", "format csv, partition_by date")
duck("by-day", "2026 as year, 3 as month, 28 + 2 * side as day", "format parquet, partition_by (year, month, day)")
duck("by-null-night", "if(side = 0, '2026-03-28', null) as night", "format parquet, partition_by night")

# Nights.
days = pd.to_datetime(two("2026-03-28", "2026-03-30"))
write("date", night=days.dt.date)
write("naive", night=days + pd.Timedelta(hours=23, minutes=59))
for zone in ["Europe/Berlin", "Pacific/Kiritimati", "America/Los_Angeles", "UTC"]:
    write(zone.split("/")[-1], night=days.dt.tz_localize(zone))
write("offset", night=days.dt.tz_localize(dt.timezone(dt.timedelta(hours=5, minutes=30))))
write("late", night=(days + pd.Timedelta(hours=23, minutes=10)).dt.tz_localize("America/Los_Angeles"))
polars(
    pl.Series("night", days).dt.replace_time_zone("Asia/Tokyo"),
    pl.lit("x").cast(pl.Categorical).alias("cluster"),
).write_parquet("polars-zone.parquet")
duck("duck-midnight.parquet", "if(side = 0, '2026-03-28 00:00:00+01', '2026-03-30 00:00:00+02')::timestamptz night")
duck("duck-instant.parquet", "if(side = 0, '2026-03-28 02:10:00+01', '2026-03-30 02:10:00+02')::timestamptz night")
write("american", night=two("03/28/2026", "03/30/2026"))
write("number", night=two(20260328, 20260330))
write("date-column", Date=days)
write("doubtful", night=two("03/01/2026", "03/02/2026"))
write("no-date", night=two("first", "second"))
write("weekday", day=two("Mon", "Tue"))
write("null-night", night=days.dt.date.where(side == 0))
write("null-as-text", night=two("2026-03-28", "NaT"))
