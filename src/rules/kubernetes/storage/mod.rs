//! The kinds of persistent storage: PersistentVolumeClaims, PersistentVolumes and StorageClasses.
//!
//! Each has one rule. Most of their fields cannot change, so each rule also compares an update with the old object.

pub mod claim;
pub mod class;
pub mod volume;
