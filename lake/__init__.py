"""The lake: record types, the manifest, Parquet files, SQL views and the SQL guard."""
