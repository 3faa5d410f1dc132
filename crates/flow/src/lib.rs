//! Tasks, the search over candidates, and the result.
