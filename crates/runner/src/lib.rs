//! Builds, runs, profiles, times and compares programs.
