//! IP addresses and ranges, as Go reads them.
