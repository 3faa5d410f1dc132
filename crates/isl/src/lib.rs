//! A thin safe wrapper over the integer set library.
