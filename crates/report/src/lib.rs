//! Results as the user reads them.
