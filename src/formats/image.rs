//! Image references, as docker/distribution 2.8.2 reads them.
