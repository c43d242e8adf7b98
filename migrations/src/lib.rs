//! The schema of the plyfleet store, for SQLite and Postgres.
