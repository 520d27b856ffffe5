"""What is on disk: the workspace, table schemas, Parquet parts, snapshots and DuckDB views."""
