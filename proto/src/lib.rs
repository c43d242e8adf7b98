//! The gRPC protocol of plyfleet, and the checked types that travel over it.
