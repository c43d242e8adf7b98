//! The plyfleet worker: leases jobs, counts nodes and plays games.
