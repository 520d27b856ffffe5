"""What is on disk: settings, the workspace, table schemas, Parquet parts, snapshots and DuckDB views."""
